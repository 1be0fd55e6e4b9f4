#include "format/read/file_shape.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include <pgflume/error.hpp>

#include "base/remedy_text.hpp"
#include "format/read/file_sample.hpp"
#include "format/read/new_columns.hpp"
#include "format/read/text_encoding.hpp"

namespace pgflume::format {
namespace {

// Whether a `sep=` line could be the first row of a dump.
bool could_be_dumped(const opened_input& input, std::string_view line) {
  if (input.purpose.makes_table) return false;
  const column_names names{input};
  const std::vector<std::string> fields = names.names_by_position(0);
  const bool is_split = line.ends_with(',') || line.ends_with('\t');
  if (fields.size() != 1 && !(fields.size() == 2 && is_split)) return false;
  const table_column* const first = names.column_of(fields.front(), input.client_encoding);
  return first == nullptr || !has_fixed_spelling(first->category);
}

// Excel's way to name the delimiter. Returns the line, if the file starts with one.
std::string read_sep_line(opened_input& input) {
  const std::string start{input.window->peek(9)};
  const std::size_t quotes = start.starts_with('"') ? 1 : 0;
  const std::size_t end = 5 + 2 * quotes;
  const std::string_view word = std::string_view{start}.substr(quotes, 4);
  const bool is_spelled_out =
      input.options.header == header_line::absent && input.options.delimiter;
  if (input.options.format == file_format::text || is_spelled_out ||
      (word != "sep=" && word != "SEP=") || start.find_first_of("\r\n") != end ||
      (quotes != 0 && start[end - 1] != '"') ||
      std::string_view{",;\t|:^~ "}.find(start[4 + quotes]) == std::string_view::npos) {
    return {};
  }
  if (input.options.header != header_line::present && input.byte_order_mark.empty() &&
      start[end] == '\n' && could_be_dumped(input, start.substr(0, end))) {
    if (input.options.header == header_line::absent) return {};
    const std::string_view rest = input.window->peek(sample_size).substr(end + 1);
    const std::string_view name = rest.substr(0, rest.find_first_of(",\t\n"));
    const column_names names{input};
    const bool has_header =
        names.names_by_position(0).size() > 1 && names.match(name, input.encoding).is_exact;
    if (!has_header)
      throw usage_error{"line 1 could name the delimiter or be a row of data: give " +
                        remedy_text("input.header", "present") + " to skip it, or " +
                        remedy_text("input.header", "absent")};
  }
  input.note(
      {"detected", "skipped line 1, which names the delimiter: " + shown(start.substr(0, end))});
  input.options.format = file_format::csv;
  if (!input.options.delimiter) input.options.delimiter = start[4 + quotes];
  return start.substr(0, end + (start.substr(end, 2) == "\r\n" ? 2 : 1));
}

// The number of fields that most records have, among those that the table allows.
std::size_t usual_width(const opened_input& input, const file_sample& sample) {
  std::ptrdiff_t lead_of_all = 0;
  for (const sampled_record& record : sample.records) {
    if (record.has_table_width) lead_of_all += record.cells.size() == input.table.size() ? 1 : -1;
  }
  return lead_of_all > 0 ? input.table.size() : 0;
}

column_binding bind_without_header(const opened_input& input, const column_names& names,
                                   const dialect_reading& chosen) {
  const auto& records = chosen.sample.records;
  const auto first = std::ranges::find(records, false, &sampled_record::is_blank);
  const std::size_t width = usual_width(input, chosen.sample);
  if (first == records.end()) return names.bind_by_position(width);
  const std::vector<std::string> expected = names.names_by_position(width);
  const std::string line = "line " + std::to_string(first->line);
  if (chosen.fit == 0 && !input.options.format && !input.options.delimiter) {
    const message_text fault = text_fault(first->cells.front(), input.encoding);
    throw usage_error{
        line + ": " +
        (!fault.empty()
             ? fault
             : "this names no column of the table, and no usual delimiter splits it into " +
                   std::to_string(expected.size()) + " fields: describe the input with " +
                   remedy_text("input.format") + ", " + remedy_text("input.delimiter") + ", " +
                   remedy_text("input.columns") + " or " + remedy_text("input.renames"))};
  }
  names.check_options_apply(expected, input.client_encoding);
  // Columns of text would take the names of a header that matches none of them for a row.
  if (input.options.header == header_line::detect && chosen.sample.syntax.is_csv &&
      first->could_be_record()) {
    const header_signs signs = signs_of(*first, {first + 1, records.end()}, input.encoding);
    if (signs.is_proven() && signs.strictly_named > 0 && !signs.is_like_data) {
      throw usage_error{
          line +
          " names no column, but has words above numbers or dates: if it is a header, give " +
          remedy_text("input.header", "present") + " with " + remedy_text("input.columns") +
          ", or else " + remedy_text("input.header", "absent")};
    }
  }
  if (input.options.header == header_line::detect && first->types == type_evidence::misfits) {
    input.note({"possible_header",
                line + " names no column, so it is read as data: if it is a header, give " +
                    remedy_text("input.header", "present") + " with " +
                    remedy_text("input.columns") + " or " + remedy_text("input.renames")});
  } else if (input.options.header == header_line::detect && chosen.sample.syntax.is_csv) {
    input.note({"detected", "found no header, so " + line + " is data"});
  }
  return names.bind_by_position(width);
}

void take_header(opened_input& input, const column_names& names, const dialect_reading& chosen,
                 file_shape& shape) {
  const auto& records = chosen.sample.records;
  const sampled_record& header = records[chosen.header->index];
  check_header(input, names, chosen.sample, *chosen.header);
  const std::string_view bytes = input.window->peek(header.end);
  for (std::size_t at = 0; at < chosen.header->index; ++at) {
    const sampled_record& above = records[at];
    const std::string_view raw = bytes.substr(above.start, above.end - above.start);
    const std::string_view text = without_line_ending(raw);
    if (above.filled != 0) shape.titles.push_back({std::string{text}, above.cells.front()});
    if (input.purpose.keeps_rejects && above.filled != 0 && !above.is_blank &&
        (above.has_table_width || above.cells.size() == header.cells.size())) {
      shape.rejected.push_back({above.line, std::string{raw},
                                "the line has a record's number of fields, but stands above the "
                                "header in line " +
                                    std::to_string(header.line)});
      continue;
    }
    input.note(
        {"skipped_lines",
         "skipped line " + std::to_string(records[at].line) +
             (records[at].is_blank ? ", which is blank" : ", above the header: " + shown(text)),
         records[at].is_blank ? "blank" : "above the header"});
  }
  if (input.options.header == header_line::detect || chosen.header->index != 0) {
    input.note(
        {"detected", "took line " + std::to_string(header.line) + " as the header", "header"});
  }
  if (input.options.columns.empty()) {
    names.check_options_apply(header.cells, input.encoding);
    shape.binding = names.bind(header.cells, input.encoding);
    // The header of a table without columns is an empty line.
    if (input.table.empty() && header.is_blank) shape.binding = {};
  } else {
    shape.binding = names.bind_by_position(0);
  }
  const std::string_view raw = bytes.substr(header.start);
  shape.preamble += raw;
  shape.header = header.cells;
  shape.raw_header = without_line_ending(raw);
  shape.header_could_be_record =
      std::ranges::none_of(shape.binding.columns, has_fixed_spelling, &table_column::category);
  shape.syntax.ending = raw.ends_with('\r')     ? line_ending::cr
                        : raw.ends_with("\r\n") ? line_ending::crlf
                                                : line_ending::lf;
  shape.line = header.line + header.lines;
  input.window->consume(header.end);
}

// If a header is said to be there, a line that names no column is the header all the same.
std::optional<header_candidate> first_line(const opened_input& input, const file_sample& sample) {
  for (std::size_t at = 0; at < sample.records.size(); ++at) {
    const sampled_record& record = sample.records[at];
    if (!record.is_blank && record.line >= input.new_header_line) return header_candidate{at};
  }
  return sample.records.empty() ? std::nullopt : std::optional{header_candidate{}};
}

bool may_be_dump(const opened_input& input, const dialect_reading& chosen) {
  const dialect& syntax = chosen.sample.syntax;
  const bool has_peoples_header =
      chosen.header &&
      (chosen.header->index != 0 || !(chosen.header->is_exact || input.is_described));
  std::uint64_t forced = 0;
  std::uint64_t bare = 0;
  bool has_blank_line = false;
  for (const sampled_record& record :
       std::span{chosen.sample.records}.subspan(chosen.header ? 1 : 0)) {
    forced |= record.needlessly_quoted;
    bare |= record.unquoted;
    has_blank_line |= record.is_blank && !record.has_table_width && input.table.size() > 1;
  }
  // COPY quotes all of a column's values, or only those that need it.
  return (forced & bare) == 0 && !has_blank_line && input.byte_order_mark.empty() &&
         !chosen.sample.has_foreign_ending && !has_peoples_header &&
         syntax.long_delimiter.empty() && !syntax.has_backslash_escapes;
}

}  // namespace

file_shape settle_shape(opened_input& input) {
  file_shape shape;
  shape.preamble = read_sep_line(input);
  if (input.purpose.makes_table) name_delimited_columns(input, shape.preamble.size());
  const column_names names{input};
  dialect_reading chosen = choose_dialect(input, names, shape.preamble.size());
  shape.syntax = chosen.sample.syntax;
  const input_options& options = input.options;
  const bool is_csv = shape.syntax.is_csv;
  shape.is_format_in_doubt = !options.format && !options.quote && !options.escape &&
                             !options.backslashes &&
                             (options.delimiter || shape.syntax.delimiter == '\t');
  shape.may_lack_copy_null =
      shape.is_format_in_doubt &&
      !find_backslash_signs(input.window->peek(sample_size), shape.syntax.delimiter, input.encoding)
           .has_copy_null;
  const bool is_comma = shape.syntax.delimiter == ',' && shape.syntax.long_delimiter.empty();
  if (!options.format || (is_csv && !options.delimiter && !is_comma)) {
    input.note({"detected", is_csv ? "reading CSV, separated by " + delimiter_name(shape.syntax)
                                   : "reading COPY text"});
  }
  if (!chosen.header && input.options.header == header_line::present) {
    chosen.header = first_line(input, chosen.sample);
  }
  shape.may_be_dump = shape.preamble.empty() && may_be_dump(input, chosen);
  shape.is_read_as_copy = input.origin == input_origin::export_part ||
                          (input.is_described && (shape.may_be_dump || !is_csv));
  if (chosen.header) {
    take_header(input, names, chosen, shape);
  } else {
    shape.binding = bind_without_header(input, names, chosen);
    shape.line = shape.preamble.empty() ? 1 : 2;
    input.window->consume(shape.preamble.size());
  }
  return shape;
}

}  // namespace pgflume::format
