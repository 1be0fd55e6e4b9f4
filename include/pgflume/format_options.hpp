#pragma once

#include <optional>
#include <string>
#include <vector>

namespace pgflume {

/// What an export writes, or a load reads.
enum class file_format {
  text,    ///< COPY text.
  csv,     ///< COPY's CSV.
  jsonl,   ///< One JSON object a line.
  binary,  ///< COPY binary, with the columns' names and types in its header.
  // Only the calls of <pgflume/arrow_export.hpp> write these, and a load needs a `decoder`.
  arrow,         ///< Arrow's IPC file.
  arrow_stream,  ///< Arrow's IPC stream, which can be read from a pipe.
  parquet,
};

/// Whether it is made from Arrow batches.
constexpr bool is_columnar(file_format format) noexcept {
  return format == file_format::arrow || format == file_format::arrow_stream ||
         format == file_format::parquet;
}

/// As the options of COPY, with its defaults. What COPY would refuse is a `usage_error`.
struct format_options {
  file_format format = file_format::text;
  bool header = false;
  std::optional<char> delimiter{};
  std::optional<std::string> null{};
  std::optional<char> quote{};
  std::optional<char> escape{};
  /// The names of columns whose values are always quoted.
  std::vector<std::string> force_quote{};
  bool force_quote_all = false;
  /// CSV that Excel opens as UTF-8, and in which text that looks like a formula stays text.
  bool spreadsheet = false;
};

}  // namespace pgflume
