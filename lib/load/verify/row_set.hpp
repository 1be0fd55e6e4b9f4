// Compares two sets of rows by their hashes, which the servers work out, so that no row travels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include <pgflume/refresh.hpp>

#include "export/selection_sql.hpp"
#include "jobs/job_state.hpp"

namespace pgflume::load {

/// One side of a comparison. The connections of both sides must print values alike.
struct row_set {
  connection& db;
  table_selection selection;
  exporter::row_scope scope{};
  /// The columns to compare, in the same order on both sides.
  std::vector<std::string> columns{};
  /// The encoding of the text that `db` sends.
  std::string encoding{};
  /// The columns of numbers, or of arrays of them, whose last zeros after the point do not count.
  std::set<std::string> trimmed{};
  /// Both sides give the same result for the server's own hash of a text, which is the faster.
  bool hashes_text = false;
};

/// Fills in the counts, and the difference if there is one. It sets `hashes_text` on both sides.
void compare_rows(row_set& source, row_set& target, table_comparison& found);

/// Names a few of the rows that differ, by the columns at the positions in `key`. Each side has at
/// most `rows` rows.
std::vector<row_difference> find_differing_rows(const row_set& source, const row_set& target,
                                                const std::vector<std::size_t>& key,
                                                std::uint64_t rows, const detail::job_state& job);

}  // namespace pgflume::load
