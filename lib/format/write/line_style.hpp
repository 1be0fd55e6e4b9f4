#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/copy_format.hpp"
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

}  // namespace pgflume::format
