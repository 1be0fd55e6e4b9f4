#include "sql_words.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace pgflume::adbc {
namespace {

bool is_in_word(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
         (byte >= '0' && byte <= '9') || byte == '_' || byte == '$' || (byte & 0x80) != 0;
}

std::string in_lower_case(std::string_view word) {
  std::string lower{word};
  for (char& byte : lower) {
    if (byte >= 'A' && byte <= 'Z') byte = static_cast<char>(byte - 'A' + 'a');
  }
  return lower;
}

// A word, or one other byte.
std::string_view take_word(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
  const auto size =
      static_cast<std::size_t>(std::ranges::find_if_not(rest, is_in_word) - rest.begin());
  const std::string_view word = rest.substr(0, std::max<std::size_t>(size, 1));
  rest.remove_prefix(word.size());
  return word;
}

// With its quotes. Empty if there is none.
std::string take_name(std::string_view& rest) {
  std::string name{take_word(rest)};
  if (name != "\"") return !name.empty() && is_in_word(name.front()) ? name : "";
  for (std::size_t close = 0; (close = rest.find('"')) != std::string_view::npos;) {
    const bool is_doubled = rest.substr(close).starts_with("\"\"");
    name += rest.substr(0, close + (is_doubled ? 2 : 1));
    rest.remove_prefix(close + (is_doubled ? 2 : 1));
    if (!is_doubled) return name;
  }
  return {};
}

}  // namespace

std::vector<std::string> names_in(std::string_view sql) {
  constexpr std::size_t longest_quoted = 256;
  std::set<std::string> names;
  for (std::string_view word; !(word = take_word(sql)).empty();) {
    if (is_in_word(word.front())) names.insert(in_lower_case(word));
    if (word != "\"") continue;
    // Each quote is tried as an opening one, since a string or a comment may hold an odd number.
    std::string_view ahead{word.data(), 1 + std::min(sql.size(), longest_quoted)};
    const std::string quoted = take_name(ahead);
    std::string name;
    for (std::size_t at = 1; at + 1 < quoted.size(); at += quoted[at] == '"' ? 2U : 1U)
      name += quoted[at];
    names.insert(std::move(name));
  }
  return {names.begin(), names.end()};
}

bool has_writing_word(std::string_view sql) {
  constexpr std::array<std::string_view, 8> writing{
      "insert", "update", "delete", "merge", "call", "fetch", "execute", "pg_export_snapshot"};
  // FETCH is a command only at the start.
  for (bool is_first = true; !sql.empty(); is_first = false) {
    const std::string word = in_lower_case(take_word(sql));
    if (word == "fetch" && !is_first) continue;
    if (std::ranges::count(writing, word) != 0) return true;
  }
  return false;
}

std::string whole_table_of(std::string_view sql) {
  const auto takes = [&](std::string_view word) { return in_lower_case(take_word(sql)) == word; };
  const std::string first = in_lower_case(take_word(sql));
  if (first != "table" && !(first == "select" && takes("*") && takes("from"))) return {};
  std::string table;
  std::string_view after;
  do {
    const std::string part = take_name(sql);
    if (part.empty()) return {};
    table.append(after).append(part);
    after = take_word(sql);
  } while (after == ".");
  if (after == ";") after = take_word(sql);
  return after.empty() ? table : "";
}

}  // namespace pgflume::adbc
