#pragma once

#include <optional>
#include <string>
#include <vector>

namespace pgflume {

enum class file_format {
  text,    ///< COPY text.
  csv,     ///< COPY's CSV.
  jsonl,   ///< One JSON object a line.
  binary,  ///< COPY binary, with the columns' names and types in its header.
};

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
