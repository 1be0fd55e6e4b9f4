#pragma once

#include <cstdint>

#include "load/merge/merge_sql.hpp"

namespace pgflume::transfer {

/// Inserts or updates the staged rows as if one by one, in order, and says how many it did. The
/// usual table takes one statement, unless a key is repeated.
std::uint64_t upsert_staged(connection& db, const merge_sql& sql);

}  // namespace pgflume::transfer
