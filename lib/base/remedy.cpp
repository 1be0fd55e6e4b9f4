// A message spells a remedy as `option` or `option = value`, in backquotes. So it survives every
// layer that adds a place to the message.

#include <algorithm>
#include <array>

#include <pgflume/remedy.hpp>

namespace pgflume {
namespace {

bool is_option(std::string_view name) {
  constexpr std::array options{"allow_empty",    "casts",        "children", "enable_row_security",
                               "exported_table", "rejects.file", "wire"};
  return std::ranges::find(options, name) != options.end() ||
         (name.starts_with("input.") &&
          name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_.") == std::string_view::npos);
}

}  // namespace

std::vector<remedy> remedies_in(std::string_view message) {
  constexpr std::string_view sign = " = ";
  std::vector<remedy> found;
  for (std::size_t start = message.find('`'); start != std::string_view::npos;) {
    const std::size_t end = message.find('`', start + 1);
    if (end == std::string_view::npos) break;
    const std::string_view inside = message.substr(start + 1, end - start - 1);
    const std::string_view option = inside.substr(0, inside.find(sign));
    if (!is_option(option)) {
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
