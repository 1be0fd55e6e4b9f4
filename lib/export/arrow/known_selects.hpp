// Remembers the columns of a connection's selects, so that a repeated one needs no describing.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <pgflume/arrow_options.hpp>
#include <pgflume/connection.hpp>
#include <pgflume/detail/exchange.hpp>

#include "export/arrow/unread_rows.hpp"
#include "format/arrow/field.hpp"

namespace pgflume::exporter {

/// A select all of whose columns can travel in binary.
struct known_select {
  bool has_columns(const column_list& actual) const;

  column_list columns;
  std::vector<format::arrow::field> fields;
};

/// What is learnt in a transaction holds until its end, since it keeps the tables locked and a
/// pooler on one session. What is learnt outside one needs `exact_settings_guard_sql`.
class known_selects {
 public:
  /// Call it before each statement. Gives null unless a select that differs only in its constants
  /// has been learnt.
  std::shared_ptr<const known_select> find(connection& db, const query& statement,
                                           const arrow_options& options);
  /// Takes the description of the statement that was last looked for, if that can be of use.
  void learn(const column_list& columns, std::vector<format::arrow::field> fields);
  void forget() noexcept { by_shape_.clear(); }

 private:
  std::unordered_map<std::string, std::shared_ptr<const known_select>> by_shape_;
  /// That of the last statement, or empty if it is not to be learnt.
  std::string shape_;
  /// The transaction's number or 0, and the count of the changes that the server has reported.
  std::pair<std::uint64_t, std::size_t> period_{};
};

/// Fails with a division by zero, unless the two settings that the server never reports are exact.
inline constexpr const char* exact_settings_guard_sql =
    "select 1 / (pg_catalog.current_setting('extra_float_digits')::int > 0 and "
    "pg_catalog.current_setting('bytea_output') = 'hex')::int";

/// Rows that came in binary with other columns than the known ones. Each goes back to the server as
/// the parameters of `select $1, $2`, which gives it in the formats that those columns need.
class echoed_rows {
 public:
  explicit echoed_rows(column_list columns) : columns_(std::move(columns)) {}

  const column_list& columns() const noexcept { return columns_; }
  /// Has NULLs as its parameters if it `is_to_describe`, and otherwise none.
  query statement(bool is_to_describe) const;
  void append(std::string_view messages) { rows_.append(messages); }
  /// Queues rows until the connection has enough to send. Returns false once it has them all.
  bool queue(detail::exchange& sending);

 private:
  column_list columns_;
  unread_rows rows_;
  std::string_view messages_;
};

}  // namespace pgflume::exporter
