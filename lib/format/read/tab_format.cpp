#include "format/read/tab_format.hpp"

#include <algorithm>
#include <vector>

#include "format/read/backslash_signs.hpp"

namespace pgflume::format {
namespace {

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

// A blank line, a tab or a line break in quotes, or a number or a date that is empty or in quotes.
bool would_fail_as_text(const opened_input& input, const column_names& names,
                        const file_sample& text, bool has_header) {
  const std::vector<std::string>& first = text.records.front().cells;
  const std::string categories =
      has_header ? categories_of(input, names, first, input.encoding)
                 : categories_of(input, names, names.names_by_position(first.size()),
                                 input.client_encoding);
  // In a sample, NULL is empty too.
  const bool can_be_empty = input.options.null || !input.options.more_nulls.empty();
  const auto touches_quote = [](const std::string& cell) {
    return cell.starts_with('"') || cell.ends_with('"');
  };
  for (std::size_t index = has_header ? 1 : 0; index < text.records.size(); ++index) {
    const sampled_record& record = text.records[index];
    if (record.is_blank && categories.size() > 1) return true;
    if (record.cells.size() != categories.size()) {
      if (std::ranges::any_of(record.cells, touches_quote)) return true;
      continue;
    }
    for (std::size_t at = 0; at < categories.size(); ++at) {
      const std::string& cell = record.cells[at];
      if (!has_fixed_spelling(categories[at])) continue;
      if (cell.empty() ? !can_be_empty : is_in_quotes(cell)) return true;
    }
  }
  return false;
}

}  // namespace

bool is_rather_csv(opened_input& input, const column_names& names, const file_sample& text,
                   const std::optional<header_candidate>& header) {
  if (text.records.empty()) return false;
  const backslash_signs signs = find_backslash_signs(input.window->peek(text.records.back().end),
                                                     text.syntax.delimiter, input.encoding);
  if (signs.has_copy_null) return false;
  return signs.has_foreign_escape || (header && !header->is_exact) ||
         !input.byte_order_mark.empty() || text.has_foreign_ending ||
         would_fail_as_text(input, names, text, header.has_value());
}

}  // namespace pgflume::format
