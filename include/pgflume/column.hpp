#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <pgflume/detail/api.hpp>
#include <pgflume/detail/layout.hpp>

namespace pgflume {

/// An object's identifier in PostgreSQL's catalogs.
using oid = std::uint32_t;

/// How a value travels between server and client.
enum class wire_format : std::int16_t { text = 0, binary = 1 };

namespace detail {
class user_types;

/// What only the typed readers ask of a column.
struct column_origin {
  /// It is an expression, and no table's column.
  bool is_computed = false;
  /// Null unless the catalog was asked.
  std::shared_ptr<const user_types> types{};
};
}  // namespace detail

/// The description of one column of a result.
class column {
 public:
  const std::string& name() const noexcept { return name_; }
  /// The type's row in `pg_type`. A domain is described as its base type.
  oid type_oid() const noexcept { return type_oid_; }
  /// As `pg_attribute.atttypmod`: -1 where there is none.
  std::int32_t type_modifier() const noexcept { return type_modifier_; }
  wire_format format() const noexcept { return format_; }
  /// The session's `client_encoding` when the query started, such as "UTF8".
  const std::string& encoding() const noexcept { return encoding_; }

 private:
  friend detail::access;
  column(std::string name, oid type, std::int32_t modifier, wire_format format,
         std::string_view encoding, detail::column_origin origin = {})
      : name_(std::move(name)),
        encoding_(encoding),
        state_(std::move(origin)),
        type_oid_(type),
        type_modifier_(modifier),
        format_(format) {}

  std::string name_;
  std::string encoding_;
  detail::column_origin state_;
  oid type_oid_;
  std::int32_t type_modifier_;
  wire_format format_;
};

/// The columns of a result, in order. Immutable, so threads may share it.
class PGFLUME_API column_list {
 public:
  column_list() = default;

  std::size_t size() const noexcept { return columns_.size(); }
  bool empty() const noexcept { return columns_.empty(); }
  const column* begin() const noexcept { return columns_.data(); }
  const column* end() const noexcept { return columns_.data() + columns_.size(); }

  /// Throws `usage_error` past the last column.
  const column& operator[](std::size_t index) const;
  /// The position of the column with exactly this name. Throws `usage_error` if there is none or
  /// more than one.
  std::size_t index_of(std::string_view name) const;

 private:
  friend detail::access;
  explicit column_list(std::vector<column> columns) noexcept : columns_(std::move(columns)) {}

  std::vector<column> columns_;
};

namespace detail {

/// Whether any session would read a result's dates and intervals, as text, the way they were meant.
enum class date_text { portable, depends_on_settings };

/// Every view's columns live in one of these, so that an owner made from a view can share them.
struct shared_columns : column_list {
  explicit shared_columns(column_list columns) noexcept : column_list(std::move(columns)) {}
  std::weak_ptr<const column_list> self;
  date_text dates = date_text::portable;
};

PGFLUME_API std::shared_ptr<const column_list> make_shared_columns(
    column_list columns, date_text dates = date_text::portable);

inline date_text date_text_of(const column_list& columns_of_view) noexcept {
  return static_cast<const shared_columns&>(columns_of_view).dates;
}

inline std::shared_ptr<const column_list> share(const column_list& columns_of_view) noexcept {
  return static_cast<const shared_columns&>(columns_of_view).self.lock();
}

}  // namespace detail

}  // namespace pgflume
