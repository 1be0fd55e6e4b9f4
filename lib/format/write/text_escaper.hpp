// The rules for the lines of COPY text and CSV, and the escapers that follow them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/detail/layout.hpp>

#include "base/copy_format.hpp"
#include "base/encodings.hpp"
#include "format/write/encoder.hpp"

namespace pgflume::format {

/// Put before a value that a spreadsheet would take for a formula.
inline constexpr char formula_guard = '\'';

/// Which values of a column get the `formula_guard`.
enum class guarded_values : std::uint8_t { none, formulas, minus_infinity };

/// How much a column's values need to be looked at.
enum class column_path : std::uint8_t {
  text,      ///< Only escaped or quoted.
  rendered,  ///< Its text can hold nothing to escape or quote.
  hex,       ///< A binary bytea, whose text needs no quotes.
  general,
};

struct column_style {
  renderer render = nullptr;
  column_path path = column_path::text;
  guarded_values guarded = guarded_values::none;
  bool force_quote = false;
};

/// The rules for the lines of COPY text or CSV, worked out once. The default is plain COPY text,
/// for rows of any number of text columns.
struct line_style {
  bool csv = false;
  /// Default COPY text with nothing to render. Only then may `columns` be left empty.
  bool is_plain = true;
  char delimiter = '\t';
  char quote = '"';
  char escape = '\\';
  std::string null = "\\N";
  /// What follows `escape` in place of each byte, or 0. In CSV this holds only within quotes.
  std::array<char, 256> escapes = text_escapes;
  std::vector<column_style> columns{};
  /// What NULLs and rendered values may add to a row's `room_for`.
  std::size_t extra_room = 0;

  /// What precedes the digits of a bytea. It is shorter than the length that precedes its bytes.
  std::string_view hex_prefix() const noexcept { return csv ? R"(\x)" : R"(\\x)"; }

  column_style column(std::size_t at) const noexcept {
    return is_plain ? column_style{} : columns[at];
  }
};

/// Throws `usage_error` where the options, which have been checked, do not suit the columns.
line_style make_line_style(const output_layout& layout);

/// Whether these options never quote the hex form of a bytea in the column of this name.
bool leaves_hex_bare(const format_options& options, const std::string& column);

inline char* write_hex_value(const line_style& style, std::string_view bytes, char* out) noexcept {
  const std::string_view prefix = style.hex_prefix();
  return types::write_hex(bytes, out + prefix.copy(out, prefix.size()));
}

bool needs_formula_guard(guarded_values guarded, std::string_view value) noexcept;

/// Whether CSV quotes this value though it holds no special byte. A line of just `\.` would end
/// the data.
inline bool is_quoted_anyway(const line_style& style, const column_style& column,
                             std::string_view value) noexcept {
  return column.force_quote || value == style.null || (style.columns.size() == 1 && value == "\\.");
}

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
