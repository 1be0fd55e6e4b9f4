#include "format/input/file_shape.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <pgflume/error.hpp>

#include "format/encoder.hpp"
#include "format/input/header_search.hpp"
#include "format/input/tab_format.hpp"
#include "format/input/text_encoding.hpp"

namespace pgflume::format {
namespace {

struct reading {
  file_sample sample;
  std::optional<header_candidate> header;
  /// How well the records suit the table, column by column.
  std::size_t fit = 0;

  std::size_t matches() const noexcept { return header ? header->matches : 0; }
};

std::string name_of(char delimiter) { return delimiter == '\t' ? "tabs" : shown({&delimiter, 1}); }

dialect dialect_of(const input_options& options, file_format format, char delimiter) {
  check_options({.format = format,
                 .delimiter = delimiter,
                 .null = options.null,
                 .quote = options.quote,
                 .escape = options.escape});
  if (format == file_format::text)
    return {false, delimiter, '\\', '\\', options.null.value_or("\\N")};
  const char quote = options.quote.value_or('"');
  return {true, delimiter, quote, options.escape.value_or(quote), options.null.value_or("")};
}

// The first is the one to take if the file shows nothing.
std::vector<dialect> possible_dialects(const input_options& options) {
  const bool is_csv = options.format == file_format::csv || options.quote || options.escape;
  const char given = options.delimiter.value_or('\t');
  if (options.format == file_format::text) return {dialect_of(options, file_format::text, given)};
  std::vector<dialect> dialects;
  if (!is_csv && given == '\t') dialects.push_back(dialect_of(options, file_format::text, given));
  for (const char delimiter : options.delimiter ? std::string{given} : ",;\t|") {
    const bool is_taken = delimiter == options.quote ||
                          options.null.value_or("").find(delimiter) != std::string::npos;
    if (is_taken && !options.delimiter) continue;
    dialects.push_back(dialect_of(options, file_format::csv, delimiter));
  }
  if (dialects.empty()) throw usage_error{"--null holds every usual delimiter: give --delimiter"};
  return dialects;
}

// Excel's way to name the delimiter. Returns the line, if the file starts with one.
std::string read_sep_line(opened_input& input) {
  const std::string_view start = input.window->peek(9);
  const std::size_t quotes = start.starts_with('"') ? 1 : 0;
  const std::size_t end = 5 + 2 * quotes;
  const std::string_view word = start.substr(quotes, 4);
  const bool is_described = input.options.header == header_line::absent && input.options.delimiter;
  if (input.options.format == file_format::text || is_described ||
      (word != "sep=" && word != "SEP=") || start.find_first_of("\r\n") != end ||
      (quotes != 0 && start[end - 1] != '"') ||
      std::string_view{",;\t|:^~ "}.find(start[4 + quotes]) == std::string_view::npos) {
    return {};
  }
  input.note("skipped line 1, which names the delimiter: " + shown(start.substr(0, end)));
  input.options.format = file_format::csv;
  if (!input.options.delimiter) input.options.delimiter = start[4 + quotes];
  return std::string{start.substr(0, end + (start.substr(end, 2) == "\r\n" ? 2 : 1))};
}

std::size_t fit_of(const file_sample& sample) {
  std::size_t fit = 0;
  for (const sampled_record& record : sample.records) {
    if (record.has_table_width) fit += record.types == type_evidence::fits ? 2 : 1;
  }
  return fit;
}

// A line without delimiters is one field in every dialect, and says nothing for any of them.
bool shows_delimiter(const reading& each) {
  const auto& records = each.sample.records;
  return std::any_of(records.begin(), records.end(), [](const sampled_record& record) {
    return record.has_table_width && record.cells.size() > 1;
  });
}

reading best_reading(opened_input& input, const column_names& names, std::size_t offset) {
  std::optional<reading> best;
  std::string rival;
  for (dialect& syntax : possible_dialects(input.options)) {
    reading next{take_sample(input, names, std::move(syntax), offset, offset == 0 ? 1 : 2), {}};
    next.header = find_header(input, names, next.sample);
    next.fit = fit_of(next.sample);
    const char delimiter = next.sample.syntax.delimiter;
    if (!best || next.matches() > best->matches() ||
        (next.matches() == best->matches() && next.fit > best->fit && shows_delimiter(next) &&
         (best->sample.syntax.is_csv || delimiter != '\t'))) {
      best = std::move(next);
      rival.clear();
    } else if (best->sample.syntax.is_csv) {
      if (!best->header && next.fit == best->fit && shows_delimiter(next))
        rival = name_of(delimiter);
    } else if (delimiter == '\t' && is_rather_csv(input, names, best->sample, best->header)) {
      best = std::move(next);
    }
  }
  if (!rival.empty()) {
    throw usage_error{"the fields could be separated by " + name_of(best->sample.syntax.delimiter) +
                      " or by " + rival + ": give --delimiter"};
  }
  return std::move(*best);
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
                                   const reading& chosen) {
  const auto& records = chosen.sample.records;
  const auto first = std::find_if(records.begin(), records.end(),
                                  [](const sampled_record& record) { return !record.is_blank; });
  const std::size_t width = usual_width(input, chosen.sample);
  if (first == records.end()) return names.bind_by_position(width);
  const std::vector<std::string> expected = names.names_by_position(width);
  const std::string line = "line " + std::to_string(first->line);
  if (chosen.fit == 0 && !input.options.format && !input.options.delimiter) {
    const std::string fault = text_fault(first->cells.front(), input.encoding);
    throw usage_error{
        line + ": " +
        (!fault.empty()
             ? fault
             : "this names no column of the table, and no usual delimiter splits it into " +
                   std::to_string(expected.size()) +
                   " fields: describe the file with -F, --delimiter, "
                   "--columns or --rename")};
  }
  names.check_options_apply(expected, input.client_encoding);
  if (input.options.header == header_line::detect && first->types == type_evidence::misfits) {
    input.note(line +
               " names no column, so it is read as data: if it is a header, give --header "
               "with --columns or --rename");
  } else if (input.options.header == header_line::detect && chosen.sample.syntax.is_csv) {
    input.note("found no header, so " + line + " is data");
  }
  return names.bind_by_position(width);
}

void take_header(opened_input& input, const column_names& names, const reading& chosen,
                 file_shape& shape) {
  const auto& records = chosen.sample.records;
  const sampled_record& header = records[chosen.header->index];
  check_header(input, names, chosen.sample, *chosen.header);
  const std::string_view bytes = input.window->peek(header.end);
  for (std::size_t at = 0; at < chosen.header->index; ++at) {
    std::string_view text = bytes.substr(records[at].start, records[at].end - records[at].start);
    text = text.substr(0, text.find_last_not_of("\r\n") + 1);
    input.note("skipped line " + std::to_string(records[at].line) +
               (records[at].is_blank ? ", which is blank" : ", above the header: " + shown(text)));
  }
  if (input.options.header == header_line::detect || chosen.header->index != 0) {
    input.note("took line " + std::to_string(header.line) + " as the header");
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
  shape.syntax.ending = raw.ends_with('\r')     ? line_ending::cr
                        : raw.ends_with("\r\n") ? line_ending::crlf
                                                : line_ending::lf;
  shape.line = header.line + header.lines;
  input.window->consume(header.end);
}

// With --header, a line that names no column is the header all the same.
std::optional<header_candidate> first_line(const file_sample& sample) {
  for (std::size_t at = 0; at < sample.records.size(); ++at) {
    if (!sample.records[at].is_blank) return header_candidate{at};
  }
  return sample.records.empty() ? std::nullopt : std::optional{header_candidate{}};
}

}  // namespace

file_shape settle_shape(opened_input& input, const column_names& names) {
  file_shape shape;
  shape.preamble = read_sep_line(input);
  reading chosen = best_reading(input, names, shape.preamble.size());
  shape.syntax = chosen.sample.syntax;
  const bool is_csv = shape.syntax.is_csv;
  shape.is_format_in_doubt = !input.options.format && !input.options.quote &&
                             !input.options.escape &&
                             (input.options.delimiter || shape.syntax.delimiter == '\t');
  if (!input.options.format ||
      (is_csv && !input.options.delimiter && shape.syntax.delimiter != ',')) {
    input.note(is_csv ? "reading CSV, separated by " + name_of(shape.syntax.delimiter)
                      : "reading COPY text");
  }
  if (!chosen.header && input.options.header == header_line::present) {
    chosen.header = first_line(chosen.sample);
  }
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
