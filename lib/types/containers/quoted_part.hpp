#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/ascii.hpp"

namespace pgflume::types {

/// In a range or a composite, but not in an array, two quotes stand for one.
enum class doubled_quotes { end_the_part, are_one };

/// Takes the rest of a part whose opening quote is gone. The result lies in `scratch` if it had
/// escapes. Gives nothing if it has no end, or has an escape that the server would not print.
inline std::optional<std::string_view> take_quoted_part(std::string_view& text,
                                                        doubled_quotes pairs,
                                                        std::string& scratch) {
  const auto is_special = [](char byte) { return byte == '"' || byte == '\\'; };
  for (scratch.clear();; text.remove_prefix(2)) {
    const auto run = ascii::take_while(text, [&](char byte) { return !is_special(byte); });
    const bool is_pair = pairs == doubled_quotes::are_one && text.starts_with("\"\"");
    if (!is_pair && ascii::take(text, '"')) {
      return scratch.empty() ? run : std::string_view{scratch.append(run)};
    }
    if (text.size() < 2 || !is_special(text[1])) return std::nullopt;
    scratch.append(run) += text[1];
  }
}

}  // namespace pgflume::types
