// Decides which columns of a text export the client prints, and which the server must convert.
#include "export/text/plan.hpp"

#include <algorithm>
#include <charconv>

#include <pgflume/detail/oids.hpp>
#include <pgflume/identifier.hpp>

#include "base/remedy_text.hpp"
#include "base/sql_text.hpp"
#include "catalog/result_types.hpp"
#include "client/together.hpp"
#include "client/zone_lookup.hpp"
#include "export/text/wrapping_sql.hpp"
#include "jobs/client_settings.hpp"
#include "session/sql_shape.hpp"

namespace pgflume::exporter {
namespace {

using detail::access;
using format::output_column;

class discarding_sink final : public byte_sink {
 public:
  void write(std::string_view /*bytes*/) override {}
};

// Whether the text of a binary column of this type could differ between the two.
bool renders_alike(const output_column& column, const types::session_settings& planned,
                   const types::session_settings& now) {
  if (column.printer) return column.printer->prints_alike(planned, now);
  return types::renderer_for(column.type, planned) == types::renderer_for(column.type, now) &&
         types::prints_as_hex(column.type, planned) == types::prints_as_hex(column.type, now);
}

// By position, since the real names may repeat.
std::string name_at(std::size_t at) { return std::string{"c"}.append(std::to_string(at)); }

// `regclass` and its kin, and those of them that name something in a schema.
bool is_object_name(const client::catalog_type& type) {
  return type.row->forms.kind == types::family::object_name;
}
bool is_name_in_schema(const client::catalog_type& type) { return type.row->catalog != nullptr; }

bool has_cast_to_json(const client::catalog_type& type) { return type.has_json_cast; }

// Printing so many surely costs the server more than the look-up does.
constexpr double rows_worth_a_zone = 300'000;

query explained(const query& sample) {
  query statement = sample.with_result_formats({wire_format::text});
  detail::query_state& state = detail::access::state(statement);
  state.prepared.reset();
  state.sql = "explain (costs) " + std::string{session::without_semicolons(sample.sql())};
  return statement;
}

// The first line ends as in `(cost=0.00..9.00 rows=400 width=8)`.
double estimated_rows(const result& plan) {
  constexpr std::string_view mark = " rows=";
  const std::string_view line = plan[0][0].bytes();
  const std::size_t at = line.rfind(mark);
  double rows = 0;
  if (at != line.npos)
    std::from_chars(line.data() + at + mark.size(), line.data() + line.size(), rows);
  return rows;
}

// The offsets of the session's zone, if the job has enough `timestamptz` values to repay the
// look-up. Else null, and the server prints them. Asks nothing in UTC or without such a column.
std::shared_ptr<const types::zone_offsets> zone_worth_knowing(connection& db,
                                                              const described_queries& samples,
                                                              const export_options& options) {
  const std::string zone = db.reported_setting("TimeZone").value_or("UTC");
  if (types::is_utc(zone) || !db.reported_setting("DateStyle").value_or("").starts_with("ISO") ||
      options.wire != wire_mode::automatic || options.output.format == file_format::binary ||
      db.state() == connection_state::idle) {
    return nullptr;
  }
  const auto has_instants = [&](const column& each) {
    return samples.types.all_in(each.type_oid()).contains(detail::oids::timestamptz);
  };
  std::vector<query> questions;
  for (const described_query& sample : samples.each) {
    if (session::is_subquery(sample.statement.sql()) &&
        std::ranges::any_of(sample.columns, has_instants)) {
      questions.push_back(explained(sample.statement));
    }
  }
  if (questions.empty()) return nullptr;
  double rows = 0;
  for (const result& plan : client::fetch_together(db, std::move(questions))) {
    rows += estimated_rows(plan);
  }
  return rows >= rows_worth_a_zone ? client::look_up_zone(db, zone) : nullptr;
}

}  // namespace

text_plan::text_plan(connection& db, const described_query& described,
                     const client::type_catalog& types, const export_options& options,
                     detail::job_state& job, const std::shared_ptr<const types::zone_offsets>& zone)
    : export_plan(db, described, options) {
  if (options.wire == wire_mode::copy) check_copy_can_run(described.statement, options);
  const std::vector<output_column> as_selected = layout_.columns;
  layout_.settings = described.settings;
  if (layout_.settings.hides_schemas) qualify_names(db, types);
  if (options.output.format == file_format::binary) {
    choose_for_binary_file(types, job);
  } else if (options.wire == wire_mode::automatic && db.state() != connection_state::idle) {
    choose_binary_columns(types, zone);
  }
  if (options.output.format == file_format::jsonl) choose_server_json(types);
  const std::string& sql = described.statement.sql();
  if (!converted_.empty() && !session::is_subquery(sql) && !session::is_write(sql)) {
    const output_column& column = as_selected[converted_.begin()->first];
    throw usage_error{
        "only the server can convert the column \"" + column.name + "\" (" + column.type_name +
        ") for this format, and only from SELECT, VALUES, TABLE, or a write with RETURNING"};
  }
  discarding_sink nowhere;
  format::make_encoder(nowhere, layout_);  // Refuses now what it would refuse later.
}

// Under a database's own search_path, `sales.item` prints as `item`, which is another table
// elsewhere.
void text_plan::qualify_names(connection& db, const client::type_catalog& types) {
  for (std::size_t at = 0; at < layout_.columns.size(); ++at) {
    output_column& column = layout_.columns[at];
    if (!types.holds(column.type, is_name_in_schema)) continue;
    if (jobs::is_set_by_user(db, "search_path")) return;
    if (!is_name_in_schema(types[column.type])) {
      throw usage_error{"the names in the column \"" + column.name + "\" (" + column.type_name +
                        ") would lack the schemas of the default search_path: give the client one, "
                        "as in PGOPTIONS='-c search_path=public'"};
    }
    converted_[at] = catalog::qualified_name_sql(column.type, name_at(at));
    column.type = detail::oids::text;
    if (layout_.options.format == file_format::binary) column.type_name = "text";
  }
}

void text_plan::choose_for_binary_file(const client::type_catalog& types, detail::job_state& job) {
  for (std::size_t at = 0; at < layout_.columns.size(); ++at) {
    output_column& column = layout_.columns[at];
    column.wire = wire_format::binary;
    const bool is_name = types.holds(column.type, is_object_name);
    if (!is_name && !types.holds(column.type, [](const auto& type) { return !type.can_send; }))
      continue;
    const std::string fault = "the type " + column.type_name + " of the column \"" + column.name +
                              "\" has no binary form" +
                              (is_name ? " that another database can read" : "");
    if (options_.wire == wire_mode::copy) throw usage_error{fault + ", so COPY cannot write it"};
    job.note(
        "inexact_text",
        fault + ", so it is stored as text: rowload reads that, and the server's COPY does not");
    // The binary form of a text is the text itself.
    column = {column.name, detail::oids::text, wire_format::binary, "text"};
    sent_as_text_.push_back(at);
  }
}

void text_plan::choose_binary_columns(const client::type_catalog& types,
                                      const std::shared_ptr<const types::zone_offsets>& zone) {
  for (output_column& column : layout_.columns) {
    if (!format::can_convert_binary(column, layout_)) {
      types::printer printer{types.tree_of(column.type), layout_.settings, zone};
      if (!printer.is_worthwhile()) continue;
      if (layout_.options.format == file_format::jsonl &&
          (!printer.can_make_json() || types.holds(column.type, has_cast_to_json))) {
        continue;
      }
      column.printer = std::make_shared<const types::printer>(std::move(printer));
    }
    column.wire = wire_format::binary;
  }
}

void text_plan::choose_server_json(const client::type_catalog& types) {
  for (std::size_t at = 0; at < layout_.columns.size(); ++at) {
    output_column& column = layout_.columns[at];
    if (column.printer || !format::needs_server_json(column.type, layout_.settings)) continue;
    converted_[at] = exact_json_sql(types, column.type, name_at(at));
    column.type = detail::oids::json;
  }
}

query text_plan::rewrite(const query& statement) const {
  if (converted_.empty()) return statement;
  std::string names;
  std::string values;
  for (std::size_t at = 0; at < layout_.columns.size(); ++at) {
    const auto converted = converted_.find(at);
    append_item(names, name_at(at));
    append_item(values, converted != converted_.end() ? converted->second : name_at(at));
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

query text_plan::adapt(const query& statement) const {
  if (options_.wire == wire_mode::copy) return copy_statement(rewrite(statement), options_.output);
  std::vector<wire_format> formats = wire_formats();
  for (const std::size_t at : sent_as_text_) formats[at] = wire_format::text;
  return rewrite(statement).with_result_formats(std::move(formats));
}

void text_plan::check_settings(connection& db, const types::session_settings& now) const {
  check_encoding(db);
  if (layout_.options.format == file_format::binary) return;
  for (const output_column& column : layout_.columns) {
    if (column.wire == wire_format::text || renders_alike(column, layout_.settings, now)) continue;
    throw error{"a setting that shapes the column \"" + column.name +
                "\" changed during the export: have the server print the values with " +
                remedy_text("wire", "text")};
  }
}

export_format text_format(const export_options& options) {
  return {[&] { format::check_options(options.output); },
          [&](connection& db, const described_queries& samples, detail::job_state& job) {
            const auto zone = zone_worth_knowing(db, samples, options);
            plan_list plans;
            for (const described_query& sample : samples.each) {
              job.check();
              plans.push_back(
                  std::make_unique<text_plan>(db, sample, samples.types, options, job, zone));
            }
            return plans;
          }};
}

}  // namespace pgflume::exporter
