#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <pgflume/connection.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/query.hpp>

namespace pgflume {

/// The query for every row and column of a table or view. The server reads the name as SQL does,
/// as in `sales."Odd name"`; it is never pasted in. Throws `server_error` if there is no such
/// table.
PGFLUME_API query select_all(connection& db, std::string_view table);

/// Rows and columns of a table or a view, with its partitions and inheritance children.
struct table_selection {
  /// As SQL reads it: see `select_all()`.
  std::string name;
  /// Exact names. None means all.
  std::vector<std::string> columns{};
  /// An SQL condition, and the values of its `$1`, `$2` and so on as text. The condition is run as
  /// written, so anything untrusted belongs in the values.
  std::string where{};
  std::vector<std::string> parameters{};
  /// The exact name of a number, date or time column. An export's jobs and shares then take ranges
  /// of its values, which also splits a view or a query.
  std::string split_by{};
  /// For an export: a SELECT, VALUES or TABLE to read in the table's place, with the same
  /// `parameters`. `name` is then only what messages and a manifest call it. It runs once for each
  /// range, so it must give the same rows each time.
  std::string sql{};
};

}  // namespace pgflume
