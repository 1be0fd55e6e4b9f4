#pragma once

#include "support/catch.hpp"
#include "unit/format/read/reading.hpp"

namespace pgflume::test {

using rows = std::vector<values>;
using lines = std::vector<std::uint64_t>;
inline constexpr std::nullopt_t null = std::nullopt;

inline table_columns id_and_name() { return {int_column("id"), text_column("name")}; }

/// Also checks that no size of block or of read changes the result.
inline reading read_every_way(std::string_view file, const table_columns& table = id_and_name(),
                              const input_options& options = {}) {
  reading whole = read_all(file, table, options);
  for (std::size_t size = 1; size <= file.size() + 1; ++size) {
    if (whole.is_like(read_all(file, table, options, size, 1 + size % 5))) continue;
    FAIL("blocks of " << size << " bytes change the reading of " << file);
  }
  return whole;
}

inline void check_says(const std::string& text, std::string_view words) {
  CAPTURE(text, words);
  CHECK(text.find(words) != std::string::npos);
}

inline void check_rows(const reading& read, const rows& expected) {
  CAPTURE(read.notes);
  CHECK(read.failure.empty());
  CHECK(read.faults == std::vector<std::string>(read.rows.size()));
  CAPTURE(read.failure, read.raws);
  CHECK(read.rows == expected);
}

/// One record is faulty, and the reading goes on.
inline void check_fault(const reading& read, std::uint64_t line, std::string_view words) {
  CAPTURE(read.failure, read.faults, read.raws, words);
  CHECK(read.failure.empty());
  lines faulty;
  for (std::size_t at = 0; at < read.faults.size(); ++at) {
    if (read.faults[at].empty()) continue;
    faulty.push_back(read.lines[at]);
    check_says(read.faults[at], words);
  }
  CHECK(faulty == lines{line});
}

}  // namespace pgflume::test
