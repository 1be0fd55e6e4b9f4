#pragma once

#include <array>
#include <string_view>

// Facts of COPY's formats that both its readers and its writers need.
namespace pgflume {

/// What follows the backslash for each byte that COPY text always escapes, and 0 for the rest.
inline constexpr std::array<char, 256> text_escapes = [] {
  std::array<char, 256> letters{};
  letters['\b'] = 'b';
  letters['\t'] = 't';
  letters['\n'] = 'n';
  letters['\v'] = 'v';
  letters['\f'] = 'f';
  letters['\r'] = 'r';
  letters['\\'] = '\\';
  return letters;
}();

/// The signature, no flags and an empty extension area.
inline constexpr std::string_view plain_binary_header{"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", 19};
inline constexpr std::string_view binary_signature = plain_binary_header.substr(0, 11);
inline constexpr std::string_view binary_trailer = "\xff\xff";

/// JSON Lines has one `null` for two values. After this white space, it is the JSON value of a
/// `json` or `jsonb` column, and not SQL's NULL.
inline constexpr std::string_view json_null_mark = " \t";

/// In the last 100 bytes of a dump that failed, as part of a malformed record.
inline constexpr std::string_view failed_dump_words = "pgflume: the dump failed here";

}  // namespace pgflume
