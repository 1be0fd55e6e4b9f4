// Has the server work out columns from a record's fields, which reach it as data.
#include "load/plan/computed_columns.hpp"

#include <algorithm>
#include <set>

#include <pgflume/sql_tokens.hpp>

#include "base/remedy_text.hpp"
#include "format/read/column_names.hpp"
#include "session/sql_shape.hpp"

namespace pgflume::load {
namespace {

std::string numbered(const char* what, std::size_t place) {
  return std::string{"\"pgflume: "} + what + ' ' + std::to_string(place) + '"';
}

}  // namespace

std::vector<computed_column> match_computed(std::vector<computed_column> given,
                                            const std::vector<format::table_column>& table) {
  if (given.empty()) return given;
  format::opened_input input;
  input.table = table;
  input.client_encoding = "UTF8";
  const format::column_names names{input};
  std::set<std::string> seen;
  for (computed_column& each : given) {
    const format::table_column& column =
        table[names.column_for(each.column, remedy_text("computed", each.column + "=..."))];
    each.column = column.name;
    if (column.is_generated)
      throw usage_error{"the column " + quote_identifier(column.name) +
                        " is generated, so it cannot be set"};
    if (!seen.insert(column.name).second)
      throw usage_error{"the column " + quote_identifier(column.name) + " is set twice"};
    if (std::ranges::count(sql_tokens(each.sql), sql_token_kind::placeholder, &sql_token::kind) !=
        0)
      throw usage_error{"cannot set a column: an expression takes fields by name, and not as $1"};
  }
  return given;
}

std::vector<std::string> names_of(const std::vector<computed_column>& computed) {
  std::vector<std::string> names(computed.size());
  std::ranges::transform(computed, names.begin(), &computed_column::column);
  return names;
}

std::vector<std::string> operands_of(const std::vector<computed_column>& computed) {
  std::set<std::string> all;
  for (const computed_column& each : computed) {
    for (std::string& name : session::columns_named_in(each.sql)) all.insert(std::move(name));
  }
  return {all.begin(), all.end()};
}

// The line ends first, since the expression may end in a comment.
std::string enclosed(const computed_column& computed) { return '(' + computed.sql + "\n)"; }

std::string select_over_nulls(const std::vector<computed_column>& computed) {
  std::string values;
  for (const computed_column& each : computed) append_item(values, enclosed(each));
  std::string fields;
  for (const std::string& name : operands_of(computed))
    append_item(fields, "null::pg_catalog.text as " + quote_identifier(name));
  return "select " + values + " from (select " + fields + ") as field";
}

void refuse_expression(const server_error& cause) {
  const diagnostic& fields = cause.fields();
  const std::string hint =
      fields.sqlstate == "42703"
          ? "An expression can name the fields that the input has, and filename."
      : fields.sqlstate == "42883"
          ? "Each field is text, so it may need a cast, as in price::numeric."
          : "";
  if (fields.sqlstate == "42803" || fields.sqlstate == "42P20") {
    throw usage_error{
        "cannot set a column: an expression sees one record, so it takes no aggregate or window "
        "function"};
  }
  throw usage_error{"cannot set a column: " + fields.message + (hint.empty() ? "" : '\n' + hint)};
}

std::vector<format::table_column> stored_columns(const format::input_layout& layout,
                                                 const load_target& target) {
  std::vector<format::table_column> columns = layout.columns;
  columns.resize(layout.loaded_count());
  for (const computed_column& each : target.computed) {
    columns.push_back(*std::ranges::find(target.columns, each.column, &format::table_column::name));
  }
  return columns;
}

std::string definition_as_read(const merge_sql& stored, const format::input_layout& layout) {
  const std::size_t loaded = layout.loaded_count();
  const std::vector<format::table_column> own{
      layout.columns.begin(), layout.columns.begin() + static_cast<std::ptrdiff_t>(loaded)};
  std::string list =
      merge_sql{stored.target, stored.facts, own, stored.lists_absences}.definition();
  for (std::size_t place = loaded; place < layout.columns.size(); ++place) {
    append_item(list, numbered("field", place) + ' ' + layout.columns[place].type_name);
  }
  return list;
}

// All columns but the operands get names that no expression would spell. OFFSET keeps each
// expression from being worked out twice. A scan of a temporary table keeps the records' order.
std::string select_computed(const merge_sql& stored, const format::input_layout& layout,
                            const std::string& from) {
  const std::size_t loaded = layout.loaded_count();
  const std::string absences = merge_sql::absences_column;
  std::string fields = stored.lists_absences ? absences : "";
  std::string values = fields;
  std::string new_absences =
      "pg_catalog.substr(" + absences + ", 1, " + std::to_string(loaded) + ')';
  std::string row;
  for (std::size_t place = 0; place < layout.columns.size(); ++place) {
    const std::string name = quote_identifier(layout.columns[place].name);
    append_item(fields, place < loaded ? name + " as " + numbered("value", place)
                                       : numbered("field", place) + "::pg_catalog.text as " + name);
    if (place < loaded) append_item(values, numbered("value", place));
  }
  for (std::size_t place = loaded; place < stored.columns.size(); ++place) {
    const format::table_column& column = stored.columns[place];
    // With a modifier, the cast would cut a value short where the INSERT refuses it.
    append_item(values, enclosed(stored.target.computed[place - loaded]) +
                            "::" + stored.rules_at(place).unsized_type +
                            (column.has_binary_input ? "" : "::pg_catalog.text") + " as " +
                            numbered("value", place));
    // A column whose own key an object lacks stays absent, unless the expression makes up for it.
    const auto own = static_cast<std::size_t>(
        std::ranges::find(layout.columns, column.name, &format::table_column::name) -
        layout.columns.begin());
    new_absences += " || case when " +
                    (own < layout.columns.size() ? merge_sql::is_absent(absences, own) : "false") +
                    " and pg_catalog.num_nulls(" + numbered("value", place) +
                    ") = 1 then '1'::pg_catalog.bytea else '0' end";
  }
  if (stored.lists_absences) row = new_absences;
  for (std::size_t place = 0; place < stored.columns.size(); ++place)
    append_item(row, numbered("value", place));
  // Rows come in chunks, so a WHERE makes the server refuse window functions and aggregates.
  std::string only_by_row = "true";
  for (const computed_column& each : stored.target.computed)
    only_by_row += " or " + enclosed(each) + " is null";
  return "select " + row + " from (select " + values + " from (select " + fields + " from " + from +
         ") as field where " + only_by_row + " offset 0) as computed";
}

}  // namespace pgflume::load
