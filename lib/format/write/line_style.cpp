// Works out from an export's options how each column is quoted and escaped.
#include <algorithm>

#include <pgflume/error.hpp>

#include "format/write/text_escaper.hpp"

namespace pgflume::format {
namespace {

// Generous: `renderer` promises only what its text never holds.
bool may_be_rendered(char byte) {
  return byte >= ' ' && std::string_view{"\\\",;|"}.find(byte) == std::string_view::npos;
}

bool rendered_text_is_safe(const line_style& style) {
  if (may_be_rendered(style.delimiter)) return false;
  if (!style.csv) return true;
  const bool may_equal_null =
      !style.null.empty() && std::all_of(style.null.begin(), style.null.end(), may_be_rendered);
  return !may_equal_null && !may_be_rendered(style.quote);
}

line_style syntax_of(const format_options& options) {
  line_style style;
  style.csv = options.format == file_format::csv;
  style.delimiter = options.delimiter.value_or(style.csv ? ',' : '\t');
  style.null = options.null.value_or(style.csv ? "" : "\\N");
  const auto escape_as_itself = [&](char byte) {
    char& letter = style.escapes[static_cast<unsigned char>(byte)];
    if (letter == 0) letter = byte;
  };
  if (style.csv) {
    style.quote = options.quote.value_or('"');
    style.escape = options.escape.value_or(style.quote);
    style.escapes = {};
    escape_as_itself(style.quote);
    escape_as_itself(style.escape);
  } else {
    escape_as_itself(style.delimiter);
  }
  style.is_plain = !style.csv && style.delimiter == '\t' && style.null == "\\N";
  return style;
}

column_style style_of(const output_column& column, const output_layout& layout) {
  column_style style{.force_quote = layout.options.force_quote_all};
  if (layout.options.spreadsheet) {
    const bool is_amount = types::is_number(column.type) || column.type == detail::oids::money;
    style.guarded = is_amount ? guarded_values::minus_infinity : guarded_values::formulas;
  }
  if (column.wire == wire_format::text) return style;
  if (!can_convert_binary(column, layout)) {
    throw usage_error{"cannot write the column \"" + column.name +
                      "\" as text: the query asked for it in binary"};
  }
  style.render = types::renderer_for(column.type, layout.settings);
  if (style.render == nullptr) style.path = column_path::hex;
  return style;
}

// Of several columns with this name, COPY takes the first.
std::size_t position_to_quote(const std::string& name, const output_layout& layout) {
  for (std::size_t at = 0; at < layout.columns.size(); ++at) {
    if (layout.columns[at].name == name) return at;
  }
  throw usage_error{"force_quote names the column \"" + name + "\", which the result lacks"};
}

}  // namespace

line_style make_line_style(const output_layout& layout) {
  const std::string& encoding = layout.settings.client_encoding;
  if (layout.options.spreadsheet && encoding != "UTF8" && encoding != "SQL_ASCII") {
    throw usage_error{"a spreadsheet needs the client_encoding UTF8, not " + encoding};
  }
  line_style style = syntax_of(layout.options);
  for (const output_column& each : layout.columns) style.columns.push_back(style_of(each, layout));
  for (const std::string& name : layout.options.force_quote) {
    style.columns[position_to_quote(name, layout)].force_quote = true;
  }
  for (column_style& column : style.columns) {
    const bool is_special = column.force_quote || column.guarded != guarded_values::none;
    if (column.path == column_path::hex) {
      style.is_plain = false;
    } else if (column.render != nullptr) {
      const bool is_safe = !is_special && rendered_text_is_safe(style);
      column.path = is_safe ? column_path::rendered : column_path::general;
      style.is_plain = false;
      style.extra_room += 2 * render_room;
    } else if (is_special || (style.csv && style.columns.size() == 1)) {
      column.path = column_path::general;
    }
  }
  if (!style.is_plain) style.extra_room += style.columns.size() * style.null.size();
  return style;
}

bool leaves_hex_bare(const format_options& options, const std::string& column) {
  // The text format quotes nothing, and allows none of these bytes as its delimiter.
  if (options.format != file_format::csv) return true;
  const line_style style = syntax_of(options);
  const auto is_in_hex = [](char byte) {
    return std::string_view{"\\x0123456789abcdef"}.find(byte) != std::string_view::npos;
  };
  const std::vector<std::string>& forced = options.force_quote;
  return !options.force_quote_all && std::count(forced.begin(), forced.end(), column) == 0 &&
         !is_in_hex(style.delimiter) && !is_in_hex(style.quote) && !style.null.starts_with("\\x");
}

bool needs_formula_guard(guarded_values guarded, std::string_view value) noexcept {
  if (guarded == guarded_values::none || value.empty()) return false;
  if (guarded == guarded_values::minus_infinity) return value == "-Infinity";
  // East Asian editions of Excel also start a formula with the full-width signs.
  constexpr std::array<std::string_view, 11> starts{
      "=", "+", "-", "@", "\t", "\r", "\n", "\uff1d", "\uff0b", "\uff0d", "\uff20"};
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return value.starts_with(start); });
}

}  // namespace pgflume::format
