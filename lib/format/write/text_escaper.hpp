#pragma once

#include <cstddef>
#include <string_view>

#include <pgflume/detail/layout.hpp>

#include "base/encodings.hpp"
#include "format/write/line_style.hpp"

namespace pgflume::format {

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

/// One way to make COPY text and CSV. Its input is validated and followed by `detail::row_padding`
/// bytes.
struct text_escaper {
  const char* name;

  /// Turns DataRow messages into lines, until `in_end`, or the first that has no `room_for` it and
  /// the style's `extra_room`, or the first with a value that cannot be rendered.
  cursor (*write_rows)(const line_style& style, cursor at, const char* in_end,
                       const char* out_end) noexcept;

  /// Escapes the characters of a field that start before `stop`. Needs `room_for` that many bytes.
  cursor (*write_part)(const line_style& style, cursor at, const char* stop,
                       const char* field_end) noexcept;

  /// Whether the value holds the delimiter, the quote or a line break.
  bool (*needs_quotes)(const line_style& style, std::string_view value) noexcept;
};

/// Byte by byte, and right for any `client_encoding`.
text_escaper scalar_escaper(std::string_view encoding) noexcept;

/// With the best vector instructions that this CPU has. Only where `is_ascii_safe` holds.
text_escaper vector_escaper() noexcept;

inline text_escaper fastest_escaper(std::string_view encoding) noexcept {
  return is_ascii_safe(encoding) ? vector_escaper() : scalar_escaper(encoding);
}

/// Large enough to make system calls rare, small enough to stay in the CPU's cache.
inline constexpr std::size_t default_text_capacity = std::size_t{128} << 10;

/// Writes COPY text or CSV. The capacity must be at least `room_for(1)`. Rows that may grow get up
/// to four times more.
std::unique_ptr<encoder> make_text_encoder(byte_sink& sink, const output_layout& layout,
                                           text_escaper escaper,
                                           std::size_t capacity = default_text_capacity);

}  // namespace pgflume::format
