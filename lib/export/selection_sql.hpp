#pragma once

#include <string>

#include <pgflume/table.hpp>

// The statements that read a selection. Its `name` must be as the server gave it, unless it is a
// query's.
namespace pgflume::exporter {

/// Which of the selection's rows a statement reads.
struct row_scope {
  /// Empty, or a condition that must hold too.
  std::string condition{};
  /// Leaves out the tables under it.
  bool is_only = false;
};

/// Throws `usage_error` for SQL that cannot stand in a table's place.
void check_query(const table_selection& selection);

/// The SQL expressions in `list`, from those rows.
query select_list(const std::string& list, const table_selection& selection,
                  const row_scope& scope = {});
/// The selection's own columns.
query select_from(const table_selection& selection, const row_scope& scope = {});

/// Reads no row, but locks all that the selection's query needs: indexes and other tables too.
query locking_query(const table_selection& selection);

/// Reads no row, and fails unless `where` is one condition. `a) or (b` would escape its
/// parentheses, and so come once for each range.
query condition_check(const table_selection& selection);

}  // namespace pgflume::exporter
