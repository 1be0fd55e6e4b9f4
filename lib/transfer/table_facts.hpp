#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "transfer/table_snapshot.hpp"

namespace pgflume::transfer {

/// What decides how a table is read. Its members are itself and the partitions and inheritance
/// children that the snapshot sees under it.
struct table_facts {
  std::vector<oid> members;
  /// Each member's size now, which covers every row of the snapshot.
  std::vector<std::uint64_t> pages;
  std::optional<std::uint64_t> estimated_rows;
  /// Why it cannot be read by ranges of pages. Empty if it can.
  std::string obstacle;
  bool is_temporary = false;
  bool is_filtered_by_row_security = false;
};

/// Throws if the table is newer than the snapshot, or has lost a member since.
table_facts inspect_table(connection& db, const found_table& table);

}  // namespace pgflume::transfer
