#include "rowdump/statement_check.hpp"

#include <pgflume/error.hpp>

#include "common/program.hpp"

namespace pgflume::tools {
namespace {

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
  throw refusal{
      "the statement is empty or returns no rows, so it was not run: add RETURNING, or use psql"};
}

}  // namespace pgflume::tools
