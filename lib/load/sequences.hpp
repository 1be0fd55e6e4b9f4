#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <pgflume/connection.hpp>

#include "jobs/job_state.hpp"

#include "format/records.hpp"

namespace pgflume::transfer {

struct target_name;

/// A sequence that gives a column its values when an INSERT brings none.
struct column_sequence {
  std::string column;
  /// As it was called when it was found.
  std::string name;
  std::int64_t id = 0;
  std::int64_t step = 1;
  /// Its greatest value, or if it descends, its least.
  std::int64_t end = 0;
  std::int64_t cache = 1;
};

query sequences_lookup(oid table, const std::vector<format::table_column>& columns);
std::vector<column_sequence> read_sequences(const result& found);

/// Moves the sequence past its column's values, and never back, in a transaction or under a
/// savepoint of its own. Where it cannot, it warns, with the remedy.
void advance_sequence(connection& db, const column_sequence& sequence, const target_name& table,
                      bool as_utf8, bool keeps_currval, detail::job_state& job);

}  // namespace pgflume::transfer
