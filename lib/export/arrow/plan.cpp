#include "export/arrow/plan.hpp"

#include <algorithm>
#include <set>

#include <pgflume/detail/oids.hpp>

#include "export/catalog.hpp"
#include "format/write/json_columns.hpp"

namespace pgflume::transfer {
namespace {

using format::arrow::field;
using format::arrow::sql_column;

// An array whose text has a delimiter unknown to the parser stays one text.
constexpr const char* inner_type_sql =
    "select case when t.typtype = 'd' then t.typbasetype else t.typelem end::pg_catalog.int8, "
    "t.typtype = 'd', t.typtypmod from pg_catalog.pg_type t "
    "left join pg_catalog.pg_type e on e.oid = t.typelem "
    "where t.oid = $1::pg_catalog.int8::pg_catalog.oid "
    "and (t.typtype = 'd' or (e.typarray = t.oid and e.typdelim = ','))";

// The types that `initdb` makes, such as those of information_schema, have no fixed OID.
bool is_known(oid type) {
  return detail::oids::array_of(type) != 0 || detail::oids::element_of(type) != 0;
}

// The server has already taken off a column's own domain, but not that of an array's elements.
void find_value_type(connection& db, sql_column& column) {
  for (bool goes_on = true; goes_on && !is_known(column.value_type);) {
    goes_on = false;
    db.for_each({inner_type_sql, std::int64_t{column.value_type}},
                [&](std::int64_t inner, bool is_domain, std::int32_t modifier) {
                  if (!is_domain && std::exchange(column.is_array, true)) return;
                  if (modifier >= 0) column.value_modifier = modifier;
                  column.value_type = static_cast<oid>(inner);
                  goes_on = true;
                });
  }
  if (const oid element = detail::oids::element_of(column.value_type);
      element != 0 && !std::exchange(column.is_array, true)) {
    column.value_type = element;
  }
}

std::vector<sql_column> look_up(connection& db, const column_list& columns) {
  std::vector<format::output_column> named;
  for (const column& each : columns) named.push_back({each.name()});
  const std::vector<std::string> names = format::distinct_names(named);
  const std::vector<std::string> types = type_names(db, columns);
  std::vector<sql_column> found;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    found.push_back({names[at], types[at], columns[at].type_oid(), columns[at].type_modifier()});
    find_value_type(db, found.back());
  }
  return found;
}

std::string encoding_of(const connection& db) {
  return db.reported_setting("client_encoding").value_or("");
}

}  // namespace

arrow_plan::arrow_plan(connection& db, const query& sample, const arrow_options& options)
    : columns_(describe_result(db, sample)),
      encoding_(encoding_of(db)),
      fields_(format::arrow::choose_fields(look_up(db, columns_), encoding_, options)),
      batch_bytes_(options.batch_bytes) {}

query arrow_plan::adapt(const query& statement) const {
  std::vector<wire_format> formats;
  for (const field& each : fields_) formats.push_back(each.wire);
  return statement.with_result_formats(std::move(formats));
}

void arrow_plan::check_columns(const column_list& actual) const {
  const auto same_type = [](const column& one, const column& other) {
    return one.type_oid() == other.type_oid();
  };
  if (!std::equal(actual.begin(), actual.end(), columns_.begin(), columns_.end(), same_type)) {
    throw error{"the query's columns changed between describing it and running it"};
  }
}

void arrow_plan::check_encoding(const connection& db) const {
  if (encoding_of(db) == encoding_) return;
  throw error{"the query changed client_encoding from " + encoding_ + " to " + encoding_of(db) +
              " while it ran, so its text may not be UTF-8"};
}

void check_casts_apply(std::span<const arrow_plan> plans, const arrow_options& options) {
  std::set<std::string> names;
  for (const arrow_plan& plan : plans) {
    for (const field& each : plan.fields()) names.insert(each.source.name);
  }
  for (const arrow_cast& cast : options.casts) {
    if (!names.contains(cast.column)) {
      throw usage_error{"there is no column \"" + cast.column + "\" to cast"};
    }
  }
}

}  // namespace pgflume::transfer
