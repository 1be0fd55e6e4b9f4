#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include <pgflume/column.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/temporaries.hpp>
#include <pgflume/row_view.hpp>

namespace pgflume {

/// A row that owns its bytes, in one allocation. It may outlive its loop and its connection, and
/// move to another thread. Its views stay valid when it is moved; a default-constructed or
/// moved-from row may only be assigned or destroyed.
class row {
 public:
  row() = default;
  /// Copies a view.
  explicit row(row_view view) : row(view, detail::share(view.columns())) {}
  /// Copies a row of a temporary result.
  explicit row(detail::temporary_row&& source) : row(detail::access::state(source)) {}

  row(const row& other) : row(other.view()) {}
  row(row&&) noexcept = default;
  row& operator=(const row& other) { return *this = row{other}; }
  row& operator=(row&&) noexcept = default;
  ~row() = default;

  row_view view() const& noexcept {
    return detail::access::make<row_view>(bytes_.get(), columns_.get(), index_);
  }
  /// A view of a temporary row would dangle.
  row_view view() const&& = delete;

  std::size_t size() const noexcept { return columns_->size(); }
  const column_list& columns() const& noexcept { return *columns_; }
  /// A temporary gives a copy.
  column_list columns() const&& { return columns(); }
  std::uint64_t index() const noexcept { return index_; }
  row_view::iterator begin() const& noexcept { return view().begin(); }
  row_view::iterator end() const& noexcept { return view().end(); }
  row_view::iterator begin() const&& = delete;
  row_view::iterator end() const&& = delete;

  field_view operator[](std::size_t position) const& { return view()[position]; }
  field_view operator[](std::string_view name) const& { return view()[name]; }
  /// A field of a temporary row serves only within its expression.
  detail::temporary_field operator[](std::size_t position) const&& { return temporary()[position]; }
  detail::temporary_field operator[](std::string_view name) const&& { return temporary()[name]; }

  /// As `row_view::as`. A temporary row gives only types that own their bytes.
  template <class T, class... Ts>
  detail::row_type<T, Ts...> as() const& {
    return view().template as<T, Ts...>();
  }
  template <class T, class... Ts>
  detail::row_type<T, Ts...> as() const&& {
    return temporary().template as<T, Ts...>();
  }

 private:
  friend detail::access;
  row(row_view view, std::shared_ptr<const column_list> columns)
      : bytes_(copy_of(detail::access::message(view))),
        columns_(std::move(columns)),
        index_(view.index()) {}

  detail::temporary_row temporary() const noexcept { return detail::temporary_row{view()}; }

  struct release {
    void operator()(char* bytes) const noexcept { ::operator delete(bytes); }
  };
  using owned_bytes = std::unique_ptr<char, release>;

  // The source is padded too, so one copy brings the row and its padding.
  static owned_bytes copy_of(const char* message) {
    const std::size_t size = detail::message_size(message) + detail::row_padding;
    owned_bytes copy{static_cast<char*>(::operator new(size))};
    std::memcpy(copy.get(), message, size);
    return copy;
  }

  owned_bytes bytes_;
  std::shared_ptr<const column_list> columns_;
  std::uint64_t index_ = 0;
};

}  // namespace pgflume
