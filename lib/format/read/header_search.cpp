// Finds the line that names a table's columns, and checks that skipping it loses no row.
#include <algorithm>
#include <span>

#include <pgflume/error.hpp>

#include "base/ascii.hpp"
#include "base/remedy_text.hpp"
#include "format/read/file_sample.hpp"
#include "format/read/text_encoding.hpp"

namespace pgflume::format {
namespace {

bool holds_values(const sampled_record& record) {
  return record.types == type_evidence::fits || record.types == type_evidence::mixed;
}

// Under the wrong delimiter, the data `a,` would pass for the name "a". But `a,b` is a good name
// for a table's only column `a_b`.
bool is_unsplit(const opened_input& input, const sampled_record& record) {
  if (record.cells.size() != 1 || record.cells[0].find_first_of(",;|\t") == std::string::npos)
    return false;
  if (input.table.size() != 1) return true;
  const std::wstring words = lower_case_words(characters_of(record.cells[0], input.encoding));
  return words.find(L'_') == std::wstring::npos ||
         words != characters_of(input.table[0].name, input.client_encoding);
}

header_candidate rate(const opened_input& input, const column_names& names,
                      const file_sample& sample, std::size_t index) {
  const sampled_record& record = sample.records[index];
  const std::vector<name_match> matches = names.match_all(record.cells, input.encoding);
  // A name that the options leave out, or that they gave a new table's column, is no misspelling.
  const bool may_be_unknown = input.options.omit_extra || input.purpose.makes_table;
  header_candidate rated{
      .index = index, .is_complete = true, .is_exact = !record.has_flaw, .is_whole = true};
  for (std::size_t at = 0; at < matches.size(); ++at) {
    const std::string& cell = record.cells[at];
    const name_match& found = matches[at];
    const bool is_known =
        found.kind != name_match::unknown && (found.is_exact || !is_unsplit(input, record));
    rated.is_whole &= is_known && (!cell.empty() || found.is_by_place);
    if (cell.empty()) continue;
    if (is_known && !found.is_by_place) ++rated.matches;
    rated.is_complete &= is_known;
    rated.is_exact &= found.is_exact || (may_be_unknown && found.kind == name_match::unknown);
  }
  return rated;
}

// With unknown names allowed, one value that equals a name must not make its row the header.
bool is_header_with_extras(const opened_input& input, const sampled_record& record,
                           const header_candidate& rated) {
  return input.options.omit_extra && record.types != type_evidence::fits &&
         2 * rated.matches > std::min(record.filled, input.table.size());
}

// A value may happen to equal a column's name, and the further down, the likelier that is.
bool is_plausible(const opened_input& input, const file_sample& sample,
                  const header_candidate& rated, bool is_first) {
  const sampled_record& record = sample.records[rated.index];
  if (rated.matches == 0) return false;
  if (is_first && input.options.header == header_line::present) return true;
  if (rated.is_whole) return true;
  if (record.types == type_evidence::fits) return false;
  if (is_first && sample.syntax.is_csv) return !holds_values(record);
  if ((is_first || rated.matches >= 2) && is_header_with_extras(input, record, rated)) return true;
  return rated.matches >= 2 && 2 * rated.matches > record.filled;
}

// If one is said to be there, a first line that can serve is the header, whatever a later one looks
// like.
bool is_given_header(const opened_input& input, const sampled_record& record,
                     const header_candidate& rated) {
  if (input.options.header != header_line::present || record.filled == 0) return false;
  if (!input.options.columns.empty())
    return record.has_table_width && record.filled == record.cells.size();
  return rated.is_whole;
}

std::string line_of(const sampled_record& record) { return "line " + std::to_string(record.line); }

// Names such as `2020` suit their columns' types as well as any value does.
bool has_number_for_name(const sampled_record& record) {
  return record.cells.size() > 1 && std::ranges::any_of(record.cells, [](const std::string& cell) {
           const std::string_view name = ascii::trimmed(cell);
           return !name.empty() && ascii::is_digit(name.front());
         });
}

void check_is_no_data(const opened_input& input, const column_names& names,
                      const sampled_record& record, const header_candidate& header) {
  if (!header.is_complete) {
    if (is_header_with_extras(input, record, header)) return;
    const std::vector<name_match> matches = names.match_all(record.cells, input.encoding);
    for (std::size_t at = 0; at < matches.size() && input.options.columns.empty(); ++at) {
      const std::string& cell = record.cells[at];
      if (cell.empty() || matches[at].kind != name_match::unknown ||
          names.is_extra(cell, input.encoding, matches[at])) {
        continue;
      }
      throw usage_error{line_of(record) + " looks like a header, but " + names.fault_of(cell, {}) +
                        ". If it is data, give " + remedy_text("input.header", "absent")};
    }
  } else if (!record.has_table_width || record.types == type_evidence::misfits ||
             (header.is_whole &&
              (record.types != type_evidence::fits || has_number_for_name(record)))) {
    return;
  }
  refuse_header_or_row(record);
}

bool is_on_every_value(char mark, bool is_start, std::span<const sampled_record> rows,
                       std::size_t field) {
  if (std::string_view{"'`~^*| "}.find(mark) == std::string_view::npos) return false;
  bool has_value = false;
  for (const sampled_record& row : rows) {
    if (field >= row.cells.size() || row.cells[field].empty()) continue;
    if ((is_start ? row.cells[field].front() : row.cells[field].back()) != mark) return false;
    has_value = true;
  }
  return has_value;
}

// Names match by their letters alone, so a mark that wraps every field would stay in the values.
void check_has_no_wrapping(const opened_input& input, const column_names& names,
                           const file_sample& sample, const header_candidate& header) {
  const std::vector<std::string>& cells = sample.records[header.index].cells;
  for (std::size_t at = 0; at < cells.size(); ++at) {
    const name_match found = names.match(cells[at], input.encoding);
    if (found.kind != name_match::column || found.is_exact || cells[at].empty() ||
        has_fixed_spelling(input.table[found.index].category)) {
      continue;
    }
    const auto rows = std::span{sample.records}.subspan(header.index + 1);
    for (const bool is_start : {true, false}) {
      const char mark = is_start ? cells[at].front() : cells[at].back();
      if (!is_on_every_value(mark, is_start, rows, at)) continue;
      throw usage_error{"the name " + shown(cells[at]) + " and the values under it all " +
                        (is_start ? "start" : "end") + " with " + shown({&mark, 1}) +
                        ", which could be no part of them: give " + remedy_text("input.quote") +
                        " or " + remedy_text("input.delimiter")};
    }
  }
}

}  // namespace

std::optional<header_candidate> find_header(const opened_input& input, const column_names& names,
                                            const file_sample& sample) {
  if (input.options.header == header_line::absent) return std::nullopt;
  std::optional<header_candidate> best;
  bool is_first = true;
  for (std::size_t at = 0; at < sample.records.size(); ++at) {
    // COPY text has no title lines.
    if (at != 0 && !sample.syntax.is_csv) break;
    if (sample.records[at].line < input.new_header_line) continue;
    const header_candidate rated = rate(input, names, sample, at);
    if (is_plausible(input, sample, rated, is_first) && (!best || rated.matches > best->matches)) {
      best = rated;
    }
    if (input.new_header_line != 0 || (best && best->matches >= input.table.size())) break;
    if (is_first && is_given_header(input, sample.records[at], rated)) break;
    is_first = is_first && sample.records[at].filled == 0;
  }
  return best;
}

void check_header(const opened_input& input, const column_names& names, const file_sample& sample,
                  const header_candidate& header) {
  const sampled_record& record = sample.records[header.index];
  if (!input.options.delimiter && input.options.long_delimiter.empty() && !input.options.quote) {
    check_has_no_wrapping(input, names, sample, header);
  }
  if (input.options.header == header_line::present) {
    const auto is_full_row = [&](const sampled_record& above) {
      return above.filled == record.cells.size() && above.could_be_record();
    };
    const auto rows =
        std::ranges::count_if(std::span{sample.records}.first(header.index), is_full_row);
    if (rows <= (input.is_described ? 0 : 1)) return;
    throw usage_error{line_of(record) +
                      " names the table's columns, but lines above it could be data: remove them "
                      "if they are titles, or if line 1 is the header, match its names with " +
                      remedy_text("input.columns")};
  }
  check_is_no_data(input, names, record, header);
  check_titles(std::span{sample.records}.first(header.index), record);
}

void check_titles(std::span<const sampled_record> above, const sampled_record& header) {
  const std::size_t width = header.cells.size();
  for (const sampled_record& line : above) {
    const bool is_like_a_row = line.cells.size() == width && (width == 1 || line.filled == width);
    // If the header could be a row itself, the file could be a dump that has none.
    const bool is_among_rows = line.has_table_width && header.could_be_record();
    // A spreadsheet pads its title with empty fields, and so that would load as text.
    const bool is_padded_title = line.filled == 1 && !line.cells.front().empty() &&
                                 line.types == type_evidence::none && header.has_table_width &&
                                 (width > 2 || above.back().filled == 0);
    const bool would_load = line.filled != 0 && line.could_be_record() && !is_padded_title;
    if (!is_like_a_row && !is_among_rows && !would_load) continue;
    throw usage_error{line_of(header) + " names the table's columns, but " + line_of(line) +
                      " above it could be data: give " + remedy_text("input.header", "present") +
                      " to skip all above " + line_of(header) + ", or " +
                      remedy_text("input.header", "absent") + " to load every line"};
  }
}

void refuse_header_or_row(const sampled_record& record) {
  throw usage_error{line_of(record) + " could be a header or a row of data: give " +
                    remedy_choice("input.header", "present", "absent")};
}

}  // namespace pgflume::format
