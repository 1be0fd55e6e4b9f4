#include "session/sql_shape.hpp"

#include <algorithm>

namespace pgflume::session {
namespace {

bool is_word_byte(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return code >= 0x80 || byte == '_' || (byte >= '0' && byte <= '9') ||
         ((code | 0x20) >= 'a' && (code | 0x20) <= 'z');
}

bool is(std::string_view word, std::string_view lower_case) {
  return std::equal(word.begin(), word.end(), lower_case.begin(), lower_case.end(),
                    [](char letter, char lower) { return (letter | 0x20) == lower; });
}

void skip_past(std::string_view& sql, std::string_view any_of) {
  sql.remove_prefix(std::min(sql.find_first_of(any_of, 1), sql.size() - 1) + 1);
}

void skip_nested_comment(std::string_view& sql) {
  int depth = 0;
  do {
    const int change = sql.starts_with("/*") ? 1 : sql.starts_with("*/") ? -1 : 0;
    depth += change;
    sql.remove_prefix(change == 0 ? 1 : 2);
  } while (depth > 0 && !sql.empty());
}

// Empty at the end.
std::string_view take_word(std::string_view& sql) {
  while (!sql.empty() && !is_word_byte(sql.front())) {
    if (sql.starts_with("/*")) {
      skip_nested_comment(sql);
    } else if (sql.starts_with("--")) {
      skip_past(sql, "\r\n");
    } else if (sql.front() == '\'' || sql.front() == '"') {
      skip_past(sql, sql.substr(0, 1));
    } else {
      sql.remove_prefix(1);
    }
  }
  const std::string_view word{sql.begin(), std::find_if_not(sql.begin(), sql.end(), is_word_byte)};
  sql.remove_prefix(word.size());
  return word;
}

}  // namespace

bool is_lone_select(std::string_view sql) noexcept {
  return sql.find(';') == std::string_view::npos && is(take_word(sql), "select");
}

bool is_client_copy(std::string_view sql) noexcept {
  std::string_view word = take_word(sql);
  if (!is(word, "copy")) return false;
  while (!word.empty()) {
    const bool is_direction = is(word, "to") || is(word, "from");
    word = take_word(sql);
    if (is_direction && (is(word, "stdout") || is(word, "stdin"))) return true;
  }
  return false;
}

}  // namespace pgflume::session
