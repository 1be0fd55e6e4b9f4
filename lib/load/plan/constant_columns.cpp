// Finds the expressions that can be worked out ahead of a COPY, and works out the constant ones.
#include <algorithm>

#include "base/ascii.hpp"
#include "catalog/write_rules.hpp"
#include "load/plan/computed_columns.hpp"
#include "types/containers/printer.hpp"

namespace pgflume::load {
namespace {

// The planner tests a condition once, and not as a scan's filter, if it has no volatile part. It
// does not look into subqueries for that.
bool is_stable(connection& db, const std::string& value, const std::string& fields = "") {
  const result plan = db.fetch(
      "explain (costs off, format json) select from pg_catalog.generate_series(1, 2) as "
      "\"pgflume: row\", (select " +
      fields + ") as field where pg_catalog.num_nulls(" + value + ") = 0");
  const std::string_view json = plan[0][0].bytes();
  return json.find("\"Filter\":") == json.npos && json.find("\"Subplan Name\":") == json.npos;
}

std::optional<constant_column> as_constant(connection& db, const load_target& target,
                                           const computed_column& computed,
                                           const catalog::write_rules& rules) {
  constant_column found{
      *std::ranges::find(target.columns, computed.column, &format::table_column::name)};
  const std::string value =
      enclosed(computed) + "::" + rules.columns.at(computed.column).unsized_type;
  if (!found.column.has_binary_input || !is_stable(db, value)) return std::nullopt;
  const row one = db.fetch_one(query{"select " + value}.with_result_formats({wire_format::binary}));
  found.is_null = one[0].is_null();
  if (found.is_null) return found;
  found.binary = one[0].bytes();
  const std::optional<std::string> text =
      types::portable_printer(found.column.tree, target.settings.server_version)
          .text_of(found.binary);
  // Other text would have to be in the encoding of each input.
  if (!text || !ascii::is_all_ascii(*text)) return std::nullopt;
  found.text = *text;
  return found;
}

// Gives nothing if a COPY would not store the same rows as an INSERT.
std::optional<catalog::write_rules> rules_for_copy(connection& db, const load_target& target) {
  catalog::write_rules rules = catalog::read_write_rules(db, target.name.id, target.columns);
  if (rules.has_insert_rules || !target.name.is_stored_here() ||
      db.fetch_value<bool>(
          {"select pg_catalog.row_security_active($1::pg_catalog.oid)", target.name.id})) {
    return std::nullopt;
  }
  return rules;
}

std::vector<constant_column> find_constants(connection& db, const load_target& target) {
  const std::optional<catalog::write_rules> rules = rules_for_copy(db, target);
  if (!rules) return {};
  std::vector<constant_column> found;
  for (const computed_column& each : target.computed) {
    std::optional<constant_column> constant = as_constant(db, target, each, *rules);
    if (!constant) return {};
    found.push_back(std::move(*constant));
  }
  return found;
}

// A mistake in an expression is reported later, with a hint. A cancel or a lack of resources ends
// the load.
void try_expressions(target_session& session, const std::function<void()>& trial) {
  session.run({"savepoint pgflume_expressions"});
  try {
    trial();
  } catch (const server_error& cause) {
    if (cause.sqlstate().starts_with('5')) throw;
  }
  session.run({"rollback to pgflume_expressions", "release pgflume_expressions"});
}

}  // namespace

std::optional<std::string> values_for_copy(connection& db, const load_target& target,
                                           const format::input_layout& layout) {
  std::string values;
  if (target.computed.empty()) return values;
  const std::optional<catalog::write_rules> rules = rules_for_copy(db, target);
  if (!rules) return std::nullopt;
  // A stable function stands in for each field, so that the planner folds no part away.
  std::string fields;
  for (const format::table_column& each : layout.columns) {
    if (!each.is_operand) continue;
    if (each.type != detail::oids::text) return std::nullopt;
    append_item(fields, "pg_catalog.current_setting('jit') as " + quote_identifier(each.name));
  }
  for (const computed_column& each : target.computed) {
    const auto column = std::ranges::find(target.columns, each.column, &format::table_column::name);
    const std::string value = enclosed(each) + "::" + rules->columns.at(each.column).unsized_type;
    // The scalars that the client can print are known to come back from their binary form alike.
    if (column->tree.shape != types::type_tree::kind::scalar ||
        !types::portable_printer(column->tree, target.settings.server_version).is_possible() ||
        !is_stable(db, value, fields))
      return std::nullopt;
    append_item(values, value);
  }
  return values;
}

catalog::statement_dependence dependence_of(target_session& session,
                                            const std::vector<computed_column>& computed) {
  catalog::statement_dependence found;
  if (computed.empty()) return found;
  const query all{select_over_nulls(computed)};
  try_expressions(session, [&] { found = catalog::find_statement_dependence(session.db(), all); });
  return found;
}

// An expression that names a field fails its trial, and so is no constant.
void fold_constants(target_session& session, load_target& target) {
  // A constant travels as text, in which an array could then have no NULL.
  if (target.computed.empty() || !target.settings.has_array_nulls) return;
  try_expressions(session, [&] { target.constants = find_constants(session.db(), target); });
  if (!target.constants.empty()) target.computed.clear();
}

}  // namespace pgflume::load
