// Cuts a table into ranges of its pages, or of a column's values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <pgflume/table_export.hpp>

#include "export/selection_sql.hpp"

namespace pgflume::exporter {

/// A range covers the same pages in each member of a table. Below, `pages` has the members' sizes.
struct page_range {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
};

/// All the pages, in ranges of about equal work: many more than `jobs`, unless the members are many
/// and small.
std::vector<page_range> ranges_for_jobs(std::vector<std::uint64_t> pages, std::uint32_t jobs);

/// One share's stripes. Whose a page is depends only on its number and on `part.count`. Shares may
/// be run by different releases, so that rule must never change.
std::vector<page_range> ranges_for_share(const std::vector<std::uint64_t>& pages, table_part part);

/// One share of a selection, as ranges of the values in its `split_by` column.
struct value_ranges {
  /// One for each range. With those of the other shares, exactly one is true of any row.
  std::vector<std::string> conditions;
  /// The lowest and the highest finite value, which alone decide where a share begins and ends.
  std::string extent;
};

/// Cuts the column's extent in `scope` into equal steps, at most one for each job, since each may
/// cost a whole run of a query. Gives no range if there is but one job and share. Throws
/// `usage_error` for a column of another type than a number, a date or a time. The selection must
/// give the same rows each time.
value_ranges split_by_values(connection& db, const table_selection& selection,
                             const row_scope& scope, std::uint32_t jobs, table_part part);

}  // namespace pgflume::exporter
