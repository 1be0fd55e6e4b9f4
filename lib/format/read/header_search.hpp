#pragma once

#include <cstddef>
#include <optional>

#include "format/read/file_sample.hpp"

namespace pgflume::format {

/// The record of a sample that is most like a header.
struct header_candidate {
  std::size_t index = 0;
  /// How many of its cells name a column.
  std::size_t matches = 0;
  /// All that are not empty do.
  bool is_complete = false;
  /// And each is spelled as the table spells it.
  bool is_exact = false;
};

std::optional<header_candidate> find_header(const opened_input& input, const column_names& names,
                                            const file_sample& sample);

/// Throws `usage_error` if skipping the candidate and what is above it could drop a row of data.
void check_header(const opened_input& input, const column_names& names, const file_sample& sample,
                  const header_candidate& header);

}  // namespace pgflume::format
