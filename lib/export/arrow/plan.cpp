#include "export/arrow/plan.hpp"

#include <set>

#include "format/write/encoder.hpp"

namespace pgflume::exporter {
namespace {

using format::arrow::field;
using format::arrow::sql_column;

// The server has already taken off a column's own domain, but not that of an array's elements.
void find_value_type(const client::type_catalog& types, sql_column& column) {
  using kind = client::catalog_type::kind;
  const client::catalog_type& type = types[column.value_type];
  column.is_embedding = !column.is_array && type.row->forms.kind == types::family::embedding;
  if (type.shape == kind::array) {
    // An array whose text has a delimiter unknown to the parser stays one text.
    const oid element = type.parts[0].type;
    if (types[element].delimiter != ',' && element != detail::oids::box) return;
    if (std::exchange(column.is_array, true)) return;
  } else if (type.shape != kind::domain) {
    return;
  }
  if (type.modifier >= 0) column.value_modifier = type.modifier;
  column.value_type = type.parts[0].type;
  find_value_type(types, column);
}

std::vector<sql_column> sql_columns(const client::type_catalog& types, const column_list& described,
                                    const std::vector<format::output_column>& columns,
                                    file_format output) {
  const std::vector<std::string> names = format::distinct_names(columns);
  std::vector<sql_column> found;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    found.push_back(
        {names[at], columns[at].type_name, columns[at].type, described[at].type_modifier()});
    find_value_type(types, found.back());
    // Parquet has no list of fixed size, and Arrow cannot read a NULL one back from it.
    if (found.back().is_embedding && output == file_format::parquet)
      found.back().value_modifier = -1;
  }
  return found;
}

arrow_options options_for(file_format format, arrow_options given) {
  if (format == file_format::parquet) given.intervals = arrow_interval::parts;
  return given;
}

void check_file_options(const arrow_output& output, const export_options& options) {
  if (!output.make_encoder) throw usage_error{"make_encoder is empty"};
  if (!is_columnar(options.output.format)) {
    throw usage_error{"an export as Arrow needs the format arrow, arrow_stream or parquet"};
  }
  if (options.wire != wire_mode::automatic || options.fetch != fetch_mode::zero_copy) {
    throw usage_error{"an export as Arrow has no choice of wire or fetch mode"};
  }
  // Takes as few of COPY's options.
  format_options as_binary = options.output;
  as_binary.format = file_format::binary;
  format::check_options(as_binary);
  format::arrow::check_options(output.options);
}

plan_list plan_as_arrow(const arrow_output& output, const export_options& options, connection& db,
                        const described_queries& samples, detail::job_state& /*job*/) {
  plan_list plans;
  std::set<std::string> names;
  for (const described_query& sample : samples.each) {
    auto planned = std::make_unique<arrow_plan>(db, sample, samples.types, options, output);
    for (const field& each : planned->fields()) names.insert(each.source.name);
    plans.push_back(std::move(planned));
  }
  for (const arrow_cast& cast : output.options.casts) {
    if (!names.contains(cast.column)) {
      throw usage_error{"there is no column \"" + cast.column + "\" to cast"};
    }
  }
  return plans;
}

}  // namespace

arrow_plan::arrow_plan(const connection& db, const described_query& sample,
                       const client::type_catalog& types, const export_options& options,
                       const arrow_output& output)
    : export_plan(db, sample, options),
      output_(output),
      fields_(format::arrow::choose_fields(
          sql_columns(types, sample.columns, layout_.columns, options.output.format),
          layout_.settings.client_encoding, options_for(options.output.format, output.options))) {
  for (std::size_t at = 0; at < fields_.size(); ++at) layout_.columns[at].wire = fields_[at].wire;
}

// Shares with other casts would have other schemas.
std::string arrow_plan::identity() const {
  const arrow_options chosen = options_for(options_.output.format, output_.options);
  std::string identity = std::to_string(static_cast<int>(chosen.intervals));
  if (chosen.common_types) identity += " common";
  for (const arrow_cast& cast : chosen.casts) {
    identity += '\0' + cast.column;
    for (const int number : {static_cast<int>(cast.type), cast.precision, cast.scale}) {
      identity += '\0' + std::to_string(number);
    }
  }
  return identity;
}

export_format arrow_format(const arrow_output& output, const export_options& options) {
  return {[&] { check_file_options(output, options); },
          std::bind_front(plan_as_arrow, std::cref(output), std::cref(options))};
}

}  // namespace pgflume::exporter
