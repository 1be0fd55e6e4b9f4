#pragma once

#include <optional>
#include <string>
#include <vector>

#include <pgflume/connection.hpp>

// A snapshot covers rows, but the server finds tables, their files and their partitions in the
// catalog of today, and gives no error where the two differ. These look at every table that the
// transaction has locked, which is every one that it has read.
namespace pgflume::transfer {

/// Whether a partition that was attached since the snapshot counts as a change.
enum class late_partitions { ignored, refused };

/// Says which table was truncated, rewritten, renamed or attached since the snapshot, if any was.
/// Partitions may have been attached under the `pinned` tables, whose queries leave those out.
std::optional<std::string> find_changed_table(connection& db, late_partitions late,
                                              const std::vector<oid>& pinned = {});
/// The same, as an error.
void check_tables_are_as_seen(connection& db, const std::vector<oid>& pinned = {});

/// Throws for a table, other than a partition, that is newer than the snapshot and so seems empty.
void check_no_table_is_new(connection& db);

}  // namespace pgflume::transfer
