#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include <pgflume/detail/layout.hpp>

namespace pgflume::format {

inline constexpr char text_delimiter = '\t';
inline constexpr std::string_view text_null = "\\N";

/// What follows the backslash for each byte that COPY text escapes, and 0 for the rest.
inline constexpr std::array<char, 256> escape_letters = [] {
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

/// The output space that an escaper may touch for this much input: every byte doubled, then one
/// whole vector stored.
constexpr std::size_t room_for(std::size_t input_size) noexcept {
  return 2 * input_size + detail::row_padding;
}

/// The next byte to read and the next to write.
struct cursor {
  const char* in;
  char* out;
};

/// One way to make COPY text. Its input is validated and followed by `detail::row_padding` bytes.
struct text_escaper {
  const char* name;

  /// Turns DataRow messages into lines, until `in_end` or the first that has no `room_for` it.
  cursor (*write_rows)(cursor at, const char* in_end, const char* out_end) noexcept;

  /// Escapes the characters of a field that start before `stop`. Needs `room_for` that many bytes.
  cursor (*write_part)(cursor at, const char* stop, const char* field_end) noexcept;
};

/// Byte by byte, and right for any `client_encoding`.
text_escaper scalar_escaper(std::string_view encoding) noexcept;

/// With the best vector instructions that this CPU has. Not for an encoding that `embeds_ascii`.
text_escaper vector_escaper() noexcept;

/// Whether a later byte of a character can look like ASCII, a backslash for one.
bool embeds_ascii(std::string_view encoding) noexcept;

inline text_escaper fastest_escaper(std::string_view encoding) noexcept {
  return embeds_ascii(encoding) ? scalar_escaper(encoding) : vector_escaper();
}

}  // namespace pgflume::format
