#include "format/write/encoder.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include <pgflume/error.hpp>

#include "format/write/text_escaper.hpp"

namespace pgflume::format {
namespace {

using namespace std::string_view_literals;

void require(bool holds, const std::string& rule) {
  if (!holds) throw usage_error{rule};
}

bool contains(std::string_view text, char byte) { return text.find(byte) != text.npos; }

void check_format_takes(const format_options& options) {
  if (options.format == file_format::csv) return;
  require(!options.quote, "the option quote needs the CSV format");
  require(!options.escape, "the option escape needs the CSV format");
  require(options.force_quote.empty() && !options.force_quote_all,
          "the option force_quote needs the CSV format");
  require(!options.spreadsheet, "the option spreadsheet needs the CSV format");
  if (options.format == file_format::text) return;
  require(!options.header, "the option header needs the text or CSV format");
  require(!options.delimiter, "the option delimiter needs the text or CSV format");
  require(!options.null, "the option null needs the text or CSV format");
}

void check_ascii(const std::string& name, std::optional<char> byte) {
  require(!byte || (*byte != 0 && static_cast<unsigned char>(*byte) < 128),
          "the " + name + " must be one ASCII character other than NUL");
}

void check_csv(const format_options& options, char delimiter, std::string_view null) {
  const char quote = options.quote.value_or('"');
  require(delimiter != quote, "the delimiter and the quote must differ");
  require(!contains(null, quote), "the null string cannot hold the quote");
  require(!options.spreadsheet || (quote == '"' && options.escape.value_or('"') == '"'),
          "a spreadsheet knows no quote or escape other than the double quote");
  require(!options.force_quote_all || options.force_quote.empty(),
          "force_quote takes either all columns or a list of them");
  for (const std::string& name : options.force_quote) {
    require(std::count(options.force_quote.begin(), options.force_quote.end(), name) == 1,
            "force_quote names the column \"" + name + "\" more than once");
  }
}

}  // namespace

void check_options(const format_options& options) {
  require(!is_columnar(options.format),
          "Arrow and Parquet can only be written, and only through <pgflume/arrow_export.hpp>");
  check_format_takes(options);
  check_ascii("delimiter", options.delimiter);
  check_ascii("quote", options.quote);
  check_ascii("escape", options.escape);
  const bool csv = options.format == file_format::csv;
  const char delimiter = options.delimiter.value_or(csv ? ',' : '\t');
  const std::string null = options.null.value_or(csv ? "" : "\\N");
  require(!contains("\r\n", delimiter), "the delimiter cannot be a newline or carriage return");
  require(null.find_first_of("\r\n\0"sv) == null.npos,
          "the null string cannot hold a newline, carriage return or NUL");
  // After a backslash these have, or may get, a meaning of their own.
  require(csv || !contains("\\.abcdefghijklmnopqrstuvwxyz0123456789", delimiter),
          std::string{"the delimiter of the text format cannot be \""} + delimiter + '"');
  require(!contains(null, delimiter), "the null string cannot hold the delimiter");
  if (csv) check_csv(options, delimiter, null);
}

std::vector<std::string> distinct_names(const std::vector<output_column>& columns) {
  std::map<std::string, int> last_suffix;  // 0 until the name itself is used.
  for (const output_column& column : columns) last_suffix[column.name] = 0;
  std::vector<std::string> names;
  for (const output_column& column : columns) {
    int& suffix = last_suffix[column.name];
    std::string name = column.name;
    if (suffix == 0) {
      suffix = 1;
    } else {
      do {
        name = column.name + '_' + std::to_string(++suffix);
      } while (!last_suffix.emplace(name, 1).second);
    }
    names.push_back(std::move(name));
  }
  return names;
}

bool can_convert_binary(const output_column& column, const output_layout& layout) {
  if (types::renderer_for(column.type, layout.settings) != nullptr) return true;
  return types::prints_as_hex(column.type, layout.settings) &&
         leaves_hex_bare(layout.options, column.name);
}

std::unique_ptr<encoder> make_encoder(byte_sink& sink, const output_layout& layout) {
  check_options(layout.options);
  if (layout.options.format == file_format::binary) return make_binary_encoder(sink, layout);
  const auto has_printer = [](const output_column& column) { return column.printer != nullptr; };
  if (std::ranges::any_of(layout.columns, has_printer)) return make_printing_encoder(sink, layout);
  if (layout.options.format == file_format::jsonl) return make_jsonl_encoder(sink, layout);
  return make_text_encoder(sink, layout, fastest_escaper(layout.settings.client_encoding));
}

}  // namespace pgflume::format
