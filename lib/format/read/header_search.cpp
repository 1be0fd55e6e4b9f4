#include "format/read/header_search.hpp"

#include <algorithm>
#include <span>

#include <pgflume/error.hpp>

#include "base/remedy_text.hpp"
#include "format/read/text_encoding.hpp"

namespace pgflume::format {
namespace {

bool holds_values(const sampled_record& record) {
  return record.types == type_evidence::fits || record.types == type_evidence::mixed;
}

header_candidate rate(const opened_input& input, const column_names& names,
                      const file_sample& sample, std::size_t index) {
  const sampled_record& record = sample.records[index];
  header_candidate rated{index, 0, false, true};
  for (const std::string& cell : record.cells) {
    if (cell.empty()) continue;
    const name_match found = names.match(cell, input.encoding);
    // Under the wrong delimiter, the data `a,` would pass for the name "a".
    const bool is_unsplit = record.cells.size() == 1 && !found.is_exact &&
                            cell.find_first_of(",;|\t") != std::string::npos;
    if (found.kind != name_match::unknown && !is_unsplit) ++rated.matches;
    rated.is_exact = rated.is_exact && found.is_exact;
  }
  rated.is_complete = rated.matches == record.filled;
  return rated;
}

// A value may happen to equal a column's name, and the further down, the likelier that is.
bool is_plausible(const opened_input& input, const file_sample& sample,
                  const header_candidate& rated, bool is_first) {
  const sampled_record& record = sample.records[rated.index];
  if (rated.matches == 0) return false;
  if (is_first && input.options.header == header_line::present) return true;
  if (rated.matches == record.cells.size()) return true;
  if (record.types == type_evidence::fits) return false;
  if (is_first && sample.syntax.is_csv) return !holds_values(record);
  return rated.matches >= 2 && 2 * rated.matches > record.filled;
}

// If one is said to be there, a first line that can serve is the header, whatever a later one looks
// like.
bool is_given_header(const opened_input& input, const sampled_record& record,
                     const header_candidate& rated) {
  if (input.options.header != header_line::present || record.filled == 0) return false;
  if (!input.options.columns.empty())
    return record.has_table_width && record.filled == record.cells.size();
  return rated.matches == record.cells.size();
}

std::string line_of(const sampled_record& record) { return "line " + std::to_string(record.line); }

void check_is_no_data(const opened_input& input, const column_names& names,
                      const sampled_record& record, const header_candidate& header) {
  if (!header.is_complete) {
    const auto unknown =
        std::find_if(record.cells.begin(), record.cells.end(), [&](const std::string& cell) {
          return !cell.empty() && names.match(cell, input.encoding).kind == name_match::unknown;
        });
    if (input.options.columns.empty() && unknown != record.cells.end()) {
      throw usage_error{line_of(record) + " looks like a header, but " +
                        names.fault_of(*unknown, {}) + ". If it is data, give " +
                        remedy_text("input.header", "absent")};
    }
  } else if (!record.has_table_width ||
             (record.filled == record.cells.size() && record.types != type_evidence::fits) ||
             record.types == type_evidence::misfits) {
    return;
  }
  throw usage_error{line_of(record) + " could be a header or a row of data: give " +
                    remedy_text("input.header", "present") + " or " +
                    remedy_text("input.header", "absent")};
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
    const header_candidate rated = rate(input, names, sample, at);
    if (is_plausible(input, sample, rated, is_first) && (!best || rated.matches > best->matches)) {
      best = rated;
    }
    // COPY text has no title lines.
    if (!sample.syntax.is_csv || (best && best->matches >= input.table.size())) break;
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
  for (std::size_t at = 0; at < header.index; ++at) {
    const sampled_record& above = sample.records[at];
    const std::size_t width = record.cells.size();
    const bool is_like_a_row = above.cells.size() == width && (width == 1 || above.filled == width);
    // If the header could be a row itself, the file could be a dump that has none.
    const bool is_among_rows = above.has_table_width && record.could_be_record();
    const bool would_load = above.filled != 0 && above.could_be_record();
    if (!is_like_a_row && !is_among_rows && !would_load) continue;
    throw usage_error{line_of(record) + " names the table's columns, but " + line_of(above) +
                      " above it could be data: give " + remedy_text("input.header", "present") +
                      " to skip all above " + line_of(record) + ", or " +
                      remedy_text("input.header", "absent") + " to load every line"};
  }
}

}  // namespace pgflume::format
