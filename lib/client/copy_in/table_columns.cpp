#include "client/copy_in/table_columns.hpp"

#include <algorithm>

#include <pgflume/detail/row_reader.hpp>
#include <pgflume/types.hpp>

#include "base/sql_text.hpp"

namespace pgflume::client {
namespace {

// A table without columns gives one row, for its name.
std::string columns_of(const std::string& table_sql) {
  return R"(
select (pg_catalog.pg_identify_object('pg_catalog.pg_class'::pg_catalog.regclass, id, 0)).identity,
  own.*, array(select enumtypid from pg_catalog.pg_enum where enumlabel = '') as enums_with_empty
from (select )" +
         table_sql + R"( offset 0) as given (id) left join lateral (
  select attnum as place, attname::pg_catalog.text as name, atttypid as type, atttypmod as modifier,
    pg_catalog.format_type(atttypid, atttypmod) as type_name, attgenerated <> '' as is_generated,
    attnotnull as is_not_null, coalesce((
      select description from pg_catalog.pg_description where objoid = id and objsubid = attnum
        and classoid = 'pg_catalog.pg_class'::pg_catalog.regclass), '') as remark
  from pg_catalog.pg_attribute
  where attrelid = id and attnum > 0 and not attisdropped offset 0) as own on true)";
}

type_shape shape_of(const type_catalog& catalog, oid declared) {
  const catalog_type& type = catalog.base_of(declared);
  const types::family family = type.row->forms.kind;
  if (family == types::family::json) return {type_shape::json};
  if (family == types::family::vector) return {type_shape::vector};
  if (family == types::family::hstore) return {type_shape::hstore};
  if (family == types::family::floating || family == types::family::numeric)
    return {.holds_nan = true};
  const bool is_array = type.shape == catalog_type::kind::array;
  if (!is_array && type.shape != catalog_type::kind::composite) return {};
  type_shape shape{is_array ? type_shape::array : type_shape::composite};
  if (is_array) shape.delimiter = catalog[type.parts[0].type].delimiter;
  for (const catalog_type::part& each : type.parts) {
    shape.parts.emplace_back(shape_of(catalog, each.type)).name = each.name;
  }
  return shape;
}

bool holds_empty(const catalog_type& type, row_view row) {
  if (type.category == 'E')
    return std::ranges::count(row["enums_with_empty"].as<std::vector<oid>>(), type.id) != 0;
  // Of the others, those that the client converts all have a fixed form.
  const types::type_forms& forms = type.row->forms;
  const bool converts = forms.convert != nullptr || forms.convert_growing != nullptr;
  const bool is_fixed = type.category == 'U' ? converts && !forms.holds_empty
                                             : std::string_view{"BCDGINRT"}.find(type.category) !=
                                                   std::string_view::npos;
  return !is_fixed && type.shape != catalog_type::kind::array;
}

table_column read_column(row_view row, bool takes_oids, const type_catalog& catalog) {
  const catalog_type& declared = catalog[row["type"].as<oid>()];
  const catalog_type& base = catalog.base_of(declared.id);
  const auto is_only_text = [&](const catalog_type& each) {
    return !each.can_receive || (!takes_oids && each.row->forms.kind == types::family::object_name);
  };
  table_column column{.name = row["name"].as<std::string>(),
                      .type = base.id,
                      .modifier = row["modifier"].as<std::int32_t>(),
                      .type_name = row["type_name"].as<std::string>(),
                      .base_type_name = base.name,
                      .category = base.category,
                      .is_generated = row["is_generated"].as<bool>(),
                      .has_binary_input = !catalog.holds(declared.id, is_only_text),
                      .shape = shape_of(catalog, base.id),
                      .is_not_null = row["is_not_null"].as<bool>(),
                      .declared_type = declared.id,
                      .type_default = declared.default_sql,
                      .built_in_type = catalog.built_in_base_of(declared.id)};
  for (const auto* domain = &declared; domain != &base; domain = &catalog[domain->parts[0].type]) {
    if (column.modifier == -1) column.modifier = domain->modifier;
    column.is_not_null |= domain->is_not_null;
  }
  // The server refuses its own binary form of an empty int2vector or oidvector.
  column.has_binary_input &= !column.shape.is_of_vectors();
  column.tree = catalog.tree_of(base.id, column.modifier);
  const std::string_view mark = name_in_file_mark;
  if (const std::string_view remark = row["remark"].bytes(); remark.starts_with(mark))
    column.name_in_file = remark.substr(mark.size());
  column.holds_empty = holds_empty(base, row);
  return column;
}

}  // namespace

query columns_lookup(oid table) {
  return {type_catalog::sql(columns_of(table_by_id_sql), type_catalog::wording::with_names), table};
}

query columns_lookup(std::string_view table) {
  return {type_catalog::sql(columns_of(table_by_name_sql), type_catalog::wording::without_names),
          table};
}

table_description read_columns(const result& found, bool takes_oids) {
  table_description table{found[0]["identity"].as<std::string>()};
  for (const row_view row : found) table.catalog.add(row);
  for (const row_view row : found) {
    if (row["place"].is_null()) continue;
    table.columns.push_back(read_column(row, takes_oids, table.catalog));
  }
  return table;
}

query identity_check(const std::string& identity, oid table) {
  return {
      "select pg_catalog.pg_backend_pid() as process where "
      "pg_catalog.to_regclass($1)::pg_catalog.oid = $2::pg_catalog.int8::pg_catalog.oid",
      identity, std::int64_t{table}};
}

std::int32_t confirm_identity(const result& found, const std::string& identity) {
  if (found.size() != 0) return found[0]["process"].as<std::int32_t>();
  throw error{"the name " + identity +
              " no longer stands for the table that the load found: "
              "it or its schema was renamed or replaced"};
}

std::vector<std::string> names_of(const std::vector<table_column>& columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &table_column::name);
  return names;
}

std::string table_description::probe_sql() const {
  return "select " + quoted_list(names_of(columns)) + " from only " + identity;
}

void table_description::confirm(const column_list& probed) const {
  if (std::ranges::equal(columns, probed, {}, &table_column::type, &column::type_oid)) return;
  throw type_error{"the columns of " + identity + " were altered as the load started"};
}

}  // namespace pgflume::client
