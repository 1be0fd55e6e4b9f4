#pragma once

#include <cstdint>
#include <string>

#include "load/merge/merge_sql.hpp"

namespace pgflume::transfer {

/// Inserts or updates the staged rows as if one by one, in order, and says how many it did. The
/// usual table takes one statement, unless a key is repeated.
std::uint64_t upsert_staged(connection& db, const merge_sql& sql);

/// How one staging table's rows are upserted.
struct upsert_plan {
  enum method_type {
    /// INSERT ... ON CONFLICT.
    whole_rows,
    /// UPDATE by a join, then INSERT the rest. ON CONFLICT would check the row that it proposes,
    /// with its gaps, before it looks for a stored one.
    join,
    /// Only the server knows a row's key, so ON CONFLICT is tried, and row by row if that fails.
    trial,
  };

  /// INSERT ... ON CONFLICT, for rows that all have this mark, which is SQL.
  std::string upsert(const std::string& which, const std::string& mark) const;
  /// The statement of `join`, which gives the number of rows.
  std::string update_and_insert(const std::string& which) const;

  const merge_sql& sql;
  const unique_key& key;
  method_type method = whole_rows;
  /// A row may be refused for what it leaves out.
  bool has_gaps = false;
};

/// A DO block that takes the rows in steps, since one statement may not change a row twice. It
/// opens the cursor `pgflume_missed` on the number of rows that triggers left out.
std::string upsert_in_steps(const upsert_plan& plan);

}  // namespace pgflume::transfer
