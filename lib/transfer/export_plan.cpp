// Choosing how each column travels. Running the queries is in export_rows.cpp.
#include "transfer/export_plan.hpp"

#include <algorithm>

#include <pgflume/detail/oids.hpp>

#include "session/sql_shape.hpp"
#include "transfer/catalog.hpp"
#include "transfer/copy_statement.hpp"
#include "transfer/work_meter.hpp"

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

// Selects `values` from a statement's rows, whose columns get `names`.
std::string select_around(std::string_view statement, const std::string& names,
                          const std::string& values) {
  const std::string sql{session::without_semicolons(statement)};
  // A subquery streams, but only the outermost WITH can hold a write.
  const std::size_t own_with = session::size_of_writing_with(sql);
  if (own_with == 0 && session::is_subquery(sql)) {
    return "select " + values + " from (" + sql + "\n) as pgflume_rows (" + names + ')';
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

  if (options.output.format == file_format::binary) {
    choose_for_binary_file(db, columns);
  } else {
    choose_for_text_file(options.wire == wire_mode::automatic && is_in_transaction(db));
  }
  if (!sent_as_json_.empty() && !session::is_subquery(sample.sql()) &&
      !session::is_write(sample.sql())) {
    const std::size_t at = sent_as_json_.front();
    throw usage_error{"only the server can make JSON of the column \"" + columns[at].name() +
                      "\" (" + names[at] +
                      "), and only from SELECT, VALUES, TABLE, or a write with RETURNING"};
  }
  discarding_sink nowhere;
  format::make_encoder(nowhere, layout_);  // Refuses now what it would refuse later.
}

void export_plan::choose_for_binary_file(connection& db, const column_list& columns) {
  const std::vector<bool> sendable = have_binary_form(db, columns);
  for (std::size_t at = 0; at < columns.size(); ++at) {
    output_column& column = layout_.columns[at];
    column.wire = wire_format::binary;
    if (sendable[at]) continue;
    const std::string fault = "the type " + column.type_name + " of the column \"" + column.name +
                              "\" has no binary form";
    if (options_.wire == wire_mode::copy) throw usage_error{fault + ", so COPY cannot write it"};
    job_.warn(fault + ", so it is stored as text");
    // The binary form of a text is the text itself.
    column = {column.name, detail::oids::text, wire_format::binary, "text"};
    sent_as_text_.push_back(at);
  }
}

void export_plan::choose_for_text_file(bool may_render) {
  const bool is_json = layout_.options.format == file_format::jsonl;
  for (std::size_t at = 0; at < layout_.columns.size(); ++at) {
    output_column& column = layout_.columns[at];
    if (is_json && format::needs_server_json(column.type, layout_.settings)) {
      column.type = detail::oids::json;
      sent_as_json_.push_back(at);
    } else if (may_render && format::can_convert_binary(column, layout_)) {
      column.wire = wire_format::binary;
    }
  }
}

query export_plan::adapt(const query& statement) const {
  std::vector<wire_format> formats;
  for (const output_column& column : layout_.columns) formats.push_back(column.wire);
  for (const std::size_t at : sent_as_text_) formats[at] = wire_format::text;
  query adapted = statement.with_result_formats(std::move(formats));
  if (sent_as_json_.empty()) return adapted;

  // Named by position, since the real names may repeat.
  std::string names;
  std::string values;
  for (std::size_t at = 0; at < layout_.columns.size(); ++at) {
    const std::string name = std::string{"c"}.append(std::to_string(at));
    const bool converted = std::binary_search(sent_as_json_.begin(), sent_as_json_.end(), at);
    names.append(at == 0 ? "" : ", ").append(name);
    values.append(at == 0 ? "" : ", ")
        .append(converted ? "pg_catalog.to_json(" + name + ')' : name);
  }
  detail::query_state& state = access::state(adapted);
  state.prepared.reset();
  state.sql = select_around(statement.sql(), names, values);
  return adapted;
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
