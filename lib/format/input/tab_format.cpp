#include "format/input/tab_format.hpp"

#include <algorithm>
#include <vector>

#include <pgflume/error.hpp>

namespace pgflume::format {
namespace {

struct signs {
  /// COPY text would fail: a blank line, a tab or a line break in quotes, or a number or a date
  /// that is empty or in quotes.
  bool rules_out_text = false;
  /// A string in quotes, and one that also has doubled quotes inside.
  bool has_quotes = false;
  bool has_doubled_quotes = false;
};

// Each field's `category`, or 0.
std::string categories_of(const opened_input& input, const column_names& names,
                          const std::vector<std::string>& fields, std::string_view encoding) {
  std::string categories;
  for (const std::string& name : fields) {
    const name_match found = names.match(name, encoding);
    categories += found.kind == name_match::column ? input.table[found.index].category : '\0';
  }
  return categories;
}

void add_signs(const input_options& options, std::string_view cell, char category, signs& found) {
  // In a sample, NULL is empty too.
  const bool is_empty = cell.empty() && !options.null && options.more_nulls.empty();
  if (category == 'N' || category == 'D' || category == 'B') {
    found.rules_out_text |= is_empty || is_in_quotes(cell);
  } else if (category == 'S' && is_in_quotes(cell)) {
    found.has_quotes = true;
    found.has_doubled_quotes |= cell.substr(1, cell.size() - 2).find("\"\"") != cell.npos;
  }
}

signs find_signs(const opened_input& input, const column_names& names, const file_sample& text,
                 bool has_header) {
  const std::vector<std::string>& first = text.records.front().cells;
  const std::string categories =
      has_header ? categories_of(input, names, first, input.encoding)
                 : categories_of(input, names, names.names_by_position(first.size()),
                                 input.client_encoding);
  signs found;
  for (std::size_t index = has_header ? 1 : 0; index < text.records.size(); ++index) {
    const sampled_record& record = text.records[index];
    found.rules_out_text |= record.is_blank && categories.size() > 1;
    if (record.cells.size() != categories.size()) {
      found.rules_out_text |= std::any_of(
          record.cells.begin(), record.cells.end(),
          [](const std::string& cell) { return cell.starts_with('"') || cell.ends_with('"'); });
      continue;
    }
    for (std::size_t at = 0; at < categories.size(); ++at) {
      add_signs(input.options, record.cells[at], categories[at], found);
    }
  }
  return found;
}

}  // namespace

std::string two_formats(std::string_view what) {
  return "the file could be COPY text or CSV, which read its " + std::string{what} +
         " differently: give -F text or -F csv";
}

bool is_rather_csv(opened_input& input, const column_names& names, const file_sample& text,
                   const std::optional<header_candidate>& header) {
  if (text.records.empty()) return false;
  const bool is_peoples_header = header && !(header->is_exact && input.byte_order_mark.empty());
  if (input.window->peek(text.records.back().end).find('\\') != std::string_view::npos) {
    if (is_peoples_header) throw usage_error{two_formats("backslashes")};
    return false;
  }
  if (is_peoples_header) return true;
  const signs found = find_signs(input, names, text, header.has_value());
  if (found.rules_out_text) return true;
  // Without a header it is most likely a dump, in which a string may well be in quotes.
  if (header ? found.has_quotes : found.has_doubled_quotes) {
    throw usage_error{two_formats("quotes")};
  }
  return false;
}

}  // namespace pgflume::format
