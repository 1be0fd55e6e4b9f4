#pragma once

#include <cstdint>
#include <string>

#include "format/input/block_reader.hpp"
#include "format/input/column_names.hpp"
#include "format/input/splitter.hpp"

namespace pgflume::format {

/// How a text or CSV file is to be read.
struct file_shape {
  dialect syntax;
  column_binding binding;
  /// The `sep=` line and the header, as they were read.
  std::string preamble;
  /// The line of the first record.
  std::uint64_t line = 1;
  /// Nothing but the first records speaks for COPY text or for CSV.
  bool is_format_in_doubt = false;
};

/// Settles what the options leave open, notes it, and consumes all that is above the first record.
/// Throws `usage_error` where the table confirms no reading, or more than one.
file_shape settle_shape(opened_input& input, const column_names& names);

}  // namespace pgflume::format
