#include "rowdump/statement_check.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

#include <pgflume/error.hpp>

#include "common/program.hpp"

namespace pgflume::tools {
namespace {

// Block comments nest.
void skip_block_comment(std::string_view& sql) {
  int depth = 0;
  do {
    const int change = sql.starts_with("/*") ? 1 : sql.starts_with("*/") ? -1 : 0;
    depth += change;
    sql.remove_prefix(change == 0 ? 1 : 2);
  } while (depth > 0 && !sql.empty());
}

// In upper case, and empty if there is no statement. It only chooses the message.
std::string first_keyword(std::string_view sql) {
  while (!sql.empty() && std::isalpha(static_cast<unsigned char>(sql.front())) == 0) {
    if (sql.starts_with("/*")) {
      skip_block_comment(sql);
    } else {
      sql.remove_prefix(sql.starts_with("--") ? std::min(sql.find_first_of("\r\n"), sql.size())
                                              : 1);
    }
  }
  std::string keyword;
  for (const unsigned char letter : sql) {
    if (std::isalpha(letter) == 0) break;
    keyword += static_cast<char>(std::toupper(letter));
  }
  return keyword;
}

// Syntax errors share the SQLSTATE, and the message may be translated.
bool is_about_several_statements(const server_error& cause) {
  return cause.sqlstate() == "42601" && cause.fields().source_function == "exec_parse_message";
}

}  // namespace

void require_result(connection& db, const query& statement) {
  try {
    if (db.describe(statement)) return;
  } catch (const server_error& cause) {
    if (!is_about_several_statements(cause)) throw;
    throw refusal{
        "the query holds multiple statements, so none was run: give one, and put any settings in "
        "PGOPTIONS, as in PGOPTIONS='-c search_path=sales'"};
  }
  const std::string keyword = first_keyword(statement.sql());
  if (keyword.empty()) throw refusal{"the query is empty"};
  if (keyword == "COPY") {
    throw refusal{
        "COPY is not run, since the output is COPY text already: give its query with -c, or its "
        "table with -t"};
  }
  const bool can_return =
      keyword == "INSERT" || keyword == "UPDATE" || keyword == "DELETE" || keyword == "WITH";
  throw refusal{"this " + keyword + " statement returns no rows, so it was not run: " +
                (can_return ? "add RETURNING, or use psql" : "use psql")};
}

}  // namespace pgflume::tools
