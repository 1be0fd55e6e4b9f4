// A message spells a remedy as `option` or `option = value`, in backquotes. So it survives every
// layer that adds a place to the message.

#include <algorithm>
#include <array>

#include <pgflume/remedy.hpp>

#include "base/foreign_text.hpp"

namespace pgflume {
namespace {

constexpr std::string_view sign = " = ";

// The option that this text, which follows a backquote, starts with. A plain word needs a value,
// since MySQL's tools put any column's name in backquotes.
std::string_view option_at(std::string_view text) {
  constexpr std::array paths{
      "allow_empty",      "delete_missing", "disable_triggers", "enable_row_security",
      "excluded_columns", "exported_table", "keep_indexes",     "max_delete",
      "rejects.file",     "split_by"};
  constexpr std::array words{"casts",       "children", "computed", "create",   "key",
                             "on_conflict", "resume",   "table",    "truncate", "wire"};
  const std::string_view name =
      text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_."));
  const std::string_view rest = text.substr(name.size());
  const bool is_path = name.starts_with("input.") || std::ranges::count(paths, name) != 0;
  const bool is_option = rest.starts_with(sign) ? is_path || std::ranges::count(words, name) != 0
                                                : is_path && rest.starts_with('`');
  return is_option ? name : "";
}

}  // namespace

std::string without_remedies(std::string_view text) {
  std::string safe;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '`' && !option_at(text.substr(at + 1)).empty()) {
      safe += "\\x60";
    } else {
      safe += text[at];
    }
  }
  return safe;
}

std::vector<remedy> remedies_in(std::string_view message) {
  std::vector<remedy> found;
  for (std::size_t start = message.find('`'); start != std::string_view::npos;) {
    const std::size_t end = message.find('`', start + 1);
    if (end == std::string_view::npos) break;
    const std::string_view inside = message.substr(start + 1, end - start - 1);
    const std::string_view option = option_at(message.substr(start + 1));
    if (option.empty()) {
      start = end;
      continue;
    }
    const std::string_view value =
        inside.substr(std::min(option.size() + sign.size(), inside.size()));
    found.push_back({std::string{option}, std::string{value}, start, end + 1 - start});
    start = message.find('`', end + 1);
  }
  return found;
}

}  // namespace pgflume
