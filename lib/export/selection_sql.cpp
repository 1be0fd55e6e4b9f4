// Writes the statements that read a selection, and answers the public calls about one.
#include "export/selection_sql.hpp"

#include "base/remedy_text.hpp"
#include "base/sql_text.hpp"
#include "catalog/query_tree.hpp"
#include "catalog/table_members.hpp"
#include "session/sql_shape.hpp"

namespace pgflume::exporter {
namespace {

query with_parameters(const std::string& sql, const table_selection& selection) {
  query bound{sql};
  for (const std::string& value : selection.parameters) bound.bind(value);
  return bound;
}

// Each line break ends a trailing comment.
std::string from_clause(const table_selection& selection, bool is_only = false) {
  if (selection.sql.empty()) return (is_only ? " from only " : " from ") + selection.name;
  return " from (" + std::string{session::without_semicolons(selection.sql)} +
         "\n) as pgflume_source";
}

std::string where_clause(const table_selection& selection, const std::string& condition) {
  std::string clause = condition.empty() ? "" : " where " + condition;
  if (selection.where.empty()) return clause;
  return clause + (condition.empty() ? " where (" : " and (") + selection.where + "\n)";
}

}  // namespace

void check_query(const table_selection& selection) {
  const std::string& sql = selection.sql;
  if (sql.empty() || (session::is_subquery(sql) && session::size_of_writing_with(sql) == 0)) return;
  throw usage_error{"only a SELECT, VALUES or TABLE that writes nothing can be read by " +
                    remedy_text("split_by") + " or as a table"};
}

query select_list(const std::string& list, const table_selection& selection,
                  const row_scope& scope) {
  return with_parameters("select " + list + from_clause(selection, scope.is_only) +
                             where_clause(selection, scope.condition),
                         selection);
}

query select_from(const table_selection& selection, const row_scope& scope) {
  const std::string list = quoted_list(selection.columns);
  return select_list(list.empty() ? "*" : list, selection, scope);
}

query locking_query(const table_selection& selection) {
  // No columns, since a holder may be allowed only some.
  return with_parameters(
      "select" + from_clause(selection) + where_clause(selection, {}) + " limit 0", selection);
}

query condition_check(const table_selection& selection) {
  // Bare, such a condition cannot parse.
  return with_parameters(
      "explain (costs off) select" + from_clause(selection) + " where " + selection.where,
      selection);
}

}  // namespace pgflume::exporter

namespace pgflume {

query select_all(connection& db, std::string_view table) {
  return "select * from " + db.fetch_value<std::string>(catalog::ask_table_name(table));
}

session_dependence session_dependence_of(connection& db, table_selection rows) {
  exporter::check_query(rows);
  if (rows.sql.empty()) rows.name = db.fetch_value<std::string>(catalog::ask_table_name(rows.name));
  return catalog::find_session_dependence(db, exporter::select_from(rows));
}

}  // namespace pgflume
