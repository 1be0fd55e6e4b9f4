// Choosing how each column travels. Running the queries is in export_rows.cpp.
#include "export/export_plan.hpp"

#include <algorithm>

#include <pgflume/detail/oids.hpp>
#include <pgflume/identifier.hpp>

#include "export/catalog.hpp"
#include "export/column_sql.hpp"
#include "export/copy_statement.hpp"
#include "export/exact_settings.hpp"
#include "jobs/work_meter.hpp"
#include "session/sql_shape.hpp"

namespace pgflume::transfer {
namespace {

using detail::access;
using format::output_column;

bool is_in_transaction(const connection& db) { return db.state() != connection_state::idle; }

// Whether the text of a binary column of this type could differ between the two.
bool renders_alike(const output_column& column, const format::session_settings& planned,
                   const format::session_settings& now) {
  return format::renderer_for(column.type, planned) == format::renderer_for(column.type, now) &&
         format::prints_as_hex(column.type, planned) == format::prints_as_hex(column.type, now);
}

// By position, since the real names may repeat.
std::string name_at(std::size_t at) { return std::string{"c"}.append(std::to_string(at)); }

std::vector<oid> column_types(const format::output_layout& layout) {
  std::vector<oid> types;
  for (const output_column& column : layout.columns) types.push_back(column.type);
  return types;
}

// Selects `values` from a statement's rows, whose columns get `names`.
std::string select_around(std::string_view statement, const std::string& names,
                          const std::string& values) {
  const std::string sql{session::without_semicolons(statement)};
  // A subquery streams, but only the outermost WITH can hold a write.
  const std::size_t own_with = session::size_of_writing_with(sql);
  if (own_with == 0 && session::is_subquery(sql)) {
    // Without the OFFSET, a column's expression would run once for each time that `values` names
    // it.
    return "select " + values + " from (select * from (" + sql + "\n) as pgflume_query (" + names +
           ") offset 0) as pgflume_rows";
  }
  return (own_with == 0 ? "with" : sql.substr(0, own_with) + ',') + " pgflume_rows (" + names +
         ") as (" + sql.substr(own_with) + "\n) select " + values + " from pgflume_rows";
}

}  // namespace

export_plan::export_plan(connection& db, const query& sample, const export_options& options,
                         detail::job_state& job)
    : options_(options), job_(job) {
  format::check_options(options.output);
  if (options.wire == wire_mode::copy) check_copy_can_run(sample, options);
  const column_list columns = describe_result(db, sample);
  layout_.options = options.output;
  layout_.settings = read_settings(db);
  const std::vector<std::string> names = type_names(db, columns);
  for (std::size_t at = 0; at < columns.size(); ++at) {
    layout_.columns.push_back(
        {columns[at].name(), columns[at].type_oid(), wire_format::text, names[at]});
  }

  if (layout_.settings.hides_schemas) qualify_names(db);
  if (options.output.format == file_format::jsonl) choose_server_json(db);
  if (options.output.format == file_format::binary) {
    choose_for_binary_file(db);
  } else {
    choose_for_text_file(options.wire == wire_mode::automatic && is_in_transaction(db));
  }
  if (!converted_.empty() && !session::is_subquery(sample.sql()) &&
      !session::is_write(sample.sql())) {
    const std::size_t at = converted_.begin()->first;
    throw usage_error{
        "only the server can convert the column \"" + columns[at].name() + "\" (" + names[at] +
        ") for this format, and only from SELECT, VALUES, TABLE, or a write with RETURNING"};
  }
  discarding_sink nowhere;
  format::make_encoder(nowhere, layout_);  // Refuses now what it would refuse later.
}

// Under a database's own search_path, `sales.item` prints as `item`, which is another table
// elsewhere.
void export_plan::qualify_names(connection& db) {
  std::vector<oid> suspects = column_types(layout_);
  std::erase_if(suspects, [](oid type) {
    const oid element = detail::oids::element_of(type);
    const oid scalar = element != 0 ? element : type;
    return detail::oids::array_of(scalar) != 0 && !is_name_in_schema(scalar);
  });
  const type_tree types{db, std::move(suspects)};
  for (std::size_t at = 0; at < layout_.columns.size(); ++at) {
    output_column& column = layout_.columns[at];
    if (!types.holds(column.type, [](const type_node& node) { return is_name_in_schema(node.id); }))
      continue;
    if (is_set_by_user(db, "search_path")) return;
    if (!is_name_in_schema(column.type)) {
      throw usage_error{"the names in the column \"" + column.name + "\" (" + column.type_name +
                        ") would lack the schemas of the default search_path: give the client one, "
                        "as in PGOPTIONS='-c search_path=public'"};
    }
    converted_[at] = qualified_name_sql(column.type, name_at(at));
    column.type = detail::oids::text;
    if (layout_.options.format == file_format::binary) column.type_name = "text";
  }
}

void export_plan::choose_for_binary_file(connection& db) {
  const type_tree types{db, column_types(layout_)};
  for (std::size_t at = 0; at < layout_.columns.size(); ++at) {
    output_column& column = layout_.columns[at];
    column.wire = wire_format::binary;
    const bool is_name =
        types.holds(column.type, [](const type_node& node) { return is_catalog_name(node.id); });
    if (!is_name &&
        !types.holds(column.type, [](const type_node& node) { return !node.has_binary_form; }))
      continue;
    const std::string fault = "the type " + column.type_name + " of the column \"" + column.name +
                              "\" has no binary form" +
                              (is_name ? " that another database can read" : "");
    if (options_.wire == wire_mode::copy) throw usage_error{fault + ", so COPY cannot write it"};
    job_.warn(fault +
              ", so it is stored as text: rowload reads that, and the server's COPY does not");
    // The binary form of a text is the text itself.
    column = {column.name, detail::oids::text, wire_format::binary, "text"};
    sent_as_text_.push_back(at);
  }
}

void export_plan::choose_server_json(connection& db) {
  const auto is_for_client = [&](oid type) {
    return !format::needs_server_json(type, layout_.settings);
  };
  std::vector<oid> for_server = column_types(layout_);
  std::erase_if(for_server, is_for_client);
  const type_tree types{db, std::move(for_server)};
  for (std::size_t at = 0; at < layout_.columns.size(); ++at) {
    output_column& column = layout_.columns[at];
    if (is_for_client(column.type)) continue;
    converted_[at] = exact_json_sql(types, column.type, name_at(at));
    column.type = detail::oids::json;
  }
}

void export_plan::choose_for_text_file(bool may_render) {
  for (output_column& column : layout_.columns) {
    if (may_render && format::can_convert_binary(column, layout_))
      column.wire = wire_format::binary;
  }
}

query export_plan::rewrite(const query& statement) const {
  if (converted_.empty()) return statement;
  std::string names;
  std::string values;
  for (std::size_t at = 0; at < layout_.columns.size(); ++at) {
    const auto converted = converted_.find(at);
    names.append(at == 0 ? "" : ", ").append(name_at(at));
    values.append(at == 0 ? "" : ", ")
        .append(converted != converted_.end() ? converted->second : name_at(at));
    // COPY's force_quote goes by name.
    if (options_.wire == wire_mode::copy)
      values.append(" as ").append(quote_identifier(layout_.columns[at].name));
  }
  query rewritten = statement;
  detail::query_state& state = access::state(rewritten);
  state.prepared.reset();
  state.sql = select_around(statement.sql(), names, values);
  return rewritten;
}

query export_plan::adapt(const query& statement) const {
  std::vector<wire_format> formats;
  for (const output_column& column : layout_.columns) formats.push_back(column.wire);
  for (const std::size_t at : sent_as_text_) formats[at] = wire_format::text;
  return rewrite(statement).with_result_formats(std::move(formats));
}

void export_plan::check_settings(connection& db) const {
  const std::string encoding = db.reported_setting("client_encoding").value_or("");
  if (encoding != layout_.settings.client_encoding) {
    throw error{"the query changed client_encoding from " + layout_.settings.client_encoding +
                " to " + encoding +
                " while it ran, so its rows are not what COPY would write: set the encoding when "
                "connecting instead"};
  }
  const auto is_rendered = [](const output_column& column) {
    return column.wire == wire_format::binary;
  };
  if (layout_.options.format == file_format::binary ||
      std::none_of(layout_.columns.begin(), layout_.columns.end(), is_rendered)) {
    return;
  }
  const format::session_settings now = read_settings(db);
  for (const output_column& column : layout_.columns) {
    if (!is_rendered(column) || renders_alike(column, layout_.settings, now)) continue;
    throw error{
        "a setting that shapes the column \"" + column.name +
        "\" changed during the export: have the server print the values (wire mode \"text\")"};
  }
}

}  // namespace pgflume::transfer
