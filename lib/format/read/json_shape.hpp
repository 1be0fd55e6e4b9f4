#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/read/block_reader.hpp"

// Where the records of a JSON file start and end.
namespace pgflume::format {

/// Cuts a file into its records. It finds only their edges, and leaves the rest to the scanner.
class json_cutter {
 public:
  enum class framing {
    lines,
    array,     ///< The elements of one array.
    sequence,  ///< Values that span lines, one after another.
  };

  struct piece {
    /// Empty for a blank line, and for what stands between the records of the other framings.
    std::string_view text;
    /// All that it takes of the file.
    std::string_view raw;
  };

  json_cutter(framing kind, char line_end) noexcept : kind_(kind), line_end_(line_end) {}

  /// Nothing if `rest` does not hold all of the next piece. Throws `json_fault` for what cannot be
  /// cut.
  std::optional<piece> next(std::string_view rest, bool is_last);
  /// Throws `json_fault` if the file stops inside its array.
  void finish() const;

  framing kind() const noexcept { return kind_; }
  std::size_t lines_in(std::string_view raw) const noexcept;

 private:
  enum class place { before_array, first_element, element, after_element, after_array };

  bool take_mark(char mark);

  framing kind_;
  char line_end_;
  place at_ = place::before_array;
};

struct json_shape {
  json_cutter cutter;
  /// Those of the first records, each once, in order. The first record's come first.
  std::vector<std::string> keys{};
  std::size_t first_keys = 0;
};

/// Looks at the file's start, and consumes nothing.
json_shape find_json_shape(opened_input& input);

/// Nothing unless the text is one object.
std::optional<std::vector<std::string>> keys_of(std::string_view text);

/// Whether a file of no stated format starts with what can only be a record of JSON. Throws
/// `usage_error` if it could as well be the value of the table's only column. Consumes nothing.
bool starts_like_json(opened_input& input);

}  // namespace pgflume::format
