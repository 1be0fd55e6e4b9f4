// Makes the tables that a load is to fill and that the target lacks.
#include <algorithm>

#include "base/remedy_text.hpp"
#include "base/sql_text.hpp"
#include "format/read/new_columns.hpp"
#include "format/read/text_encoding.hpp"
#include "load/plan/computed_columns.hpp"
#include "load/preparation.hpp"
#include "load/source/files/file_source.hpp"

namespace pgflume::load {
namespace {

using format::stored_column;

// A type's name may come from a file. This keeps out comments and strings, whose reading depends on
// what follows them or on settings. The server then checks that the text is one type's name.
bool has_only_names_and_numbers(std::string_view type) {
  bool is_quoted = false;
  for (std::size_t at = 0; at < type.size(); ++at) {
    if (type[at] == '"') is_quoted = !is_quoted;
    const bool is_odd =
        std::string_view{"'$/;\\"}.find(type[at]) != type.npos || type.substr(at, 2) == "--";
    if (type[at] == '\0' || (is_odd && !is_quoted)) return false;
  }
  return !is_quoted && !type.empty();
}

[[noreturn]] void refuse_type(const stored_column& column) {
  throw type_error{"the input records the type " + format::shown(column.type_name) +
                   " for the column " + format::shown(column.name) +
                   ", and this database has none such: create the type, or the table, first"};
}

// The feed stays open for the load, since a pipe can be read only once.
std::vector<format::stored_column> survey(connection& db, const job_context& context,
                                          const std::string& name,
                                          std::map<std::string, std::string>& names_in_file) {
  const load_options& options = context.targets[0].options;
  const std::shared_ptr<table_feed> feed =
      context.feeds.open(context.source, context.source, {}, name, options, context.job);
  auto& files = dynamic_cast<file_source&>(*feed->source);
  const std::string encoding{db.reported_setting("client_encoding").value_or("UTF8")};
  std::vector<format::stored_column> columns = files.survey(encoding, context.job);
  if (encoding == "UTF8" && db.reported_setting("server_encoding") == encoding)
    names_in_file = format::names_to_record(files.surveyed_names());
  if (columns.empty()) throw value_error{"the input has no columns to make a table of"};
  return columns;
}

// This adds the computed columns, or gives them their expressions' types where they are there.
void add_computed(connection& db, const std::vector<computed_column>& computed,
                  std::vector<stored_column>& columns) {
  if (computed.empty()) return;
  column_list described;
  try {
    described = db.describe(select_over_nulls(computed)).value();
  } catch (const server_error& cause) {
    refuse_expression(cause);
  }
  for (std::size_t at = 0; at < computed.size(); ++at) {
    auto own = std::ranges::find(columns, computed[at].column, &stored_column::name);
    if (own == columns.end()) own = columns.insert(own, {computed[at].column, 0, {}});
    own->type_name =
        db.fetch_value<std::string>({"select pg_catalog.format_type($1::pg_catalog.oid, $2)",
                                     described[at].type_oid(), described[at].type_modifier()});
  }
}

}  // namespace

std::string create_table_sql(connection& db, const std::string& name,
                             const std::vector<stored_column>& columns) {
  std::vector<std::string> names;
  std::vector<std::string> types;
  for (const stored_column& each : columns) {
    if (!has_only_names_and_numbers(each.type_name)) refuse_type(each);
    names.push_back(each.name);
    types.push_back(each.type_name);
  }
  std::string list;
  auto column = columns.begin();
  for (const catalog::new_column_name& each : catalog::check_column_names(db, names, types)) {
    if (!each.fits) {
      throw usage_error{"the column's name " + format::shown(column->name) +
                        " is longer than the server's limit of 63 bytes"};
    }
    if (!each.has_known_type) refuse_type(*column);
    append_item(list, "\n  " + each.quoted + ' ' + (column++)->type_name, ",");
  }
  return "CREATE TABLE " + name + " (" + list + "\n)";
}

std::string create_missing_tables(target_session& session, const job_context& context,
                                  const refresh_options& options) {
  const bool takes_old_tables = options.each.truncate || !context.adds_plainly() || options.resume;
  const bool is_database = context.source.is_database();
  connection& db = session.db();
  std::string script;
  const auto run = [&](const std::string& sql) {
    db.execute(sql);
    append_item(script, sql, ";\n");
  };
  for (std::size_t at = 0; at < context.targets.size(); ++at) {
    target_table& table = context.targets[at];
    if (table.name.id != 0 && takes_old_tables) continue;
    if (table.name.id != 0) {
      throw usage_error{"the table " + table.name.identity +
                        " exists already: to load into it, leave out " +
                        remedy_text("create", "true")};
    }
    const catalog::new_table_name name = catalog::check_table_name(db, table.name.identity);
    std::map<std::string, std::string> names_in_file;
    std::vector<format::stored_column> columns =
        is_database
            ? format::columns_for_copy(context.source.tables()[at].columns, table.options.input,
                                       {.computed = names_of(table.options.computed)})
            : survey(db, context, name.quoted, names_in_file);
    add_computed(db, table.options.computed, columns);
    if (name.missing_schema && is_database) run("CREATE SCHEMA " + *name.missing_schema);
    run(create_table_sql(db, name.quoted, columns));
    for (const format::stored_column& each : columns) {
      if (!names_in_file.contains(each.name)) continue;
      run("COMMENT ON COLUMN " + name.quoted + '.' + quote_identifier(each.name) + " IS " +
          quote_literal(client::name_in_file_mark + names_in_file[each.name]));
    }
  }
  return script;
}

}  // namespace pgflume::load
