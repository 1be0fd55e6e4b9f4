// GetObjects: catalogs, which hold schemas, which hold tables, with their columns and constraints.

#include <map>

#include "catalog.hpp"
#include "failure.hpp"
#include "nested_column.hpp"

namespace pgflume::adbc {
namespace {

// The first column of each but this one says whose the row is.
constexpr const char* catalogs_sql = R"(
select datname::pg_catalog.text, datname = pg_catalog.current_database() from pg_catalog.pg_database
where datallowconn and (not datistemplate or datname = pg_catalog.current_database())
  and datname like coalesce($1::pg_catalog.text, '%') order by datname)";

// The system's schemas are listed only if they are asked for by name.
constexpr const char* listed_schemas_sql = R"(
with schemas as (
  select oid, nspname from pg_catalog.pg_namespace
  where nspname like coalesce($1::pg_catalog.text, '%')
    and (nspname !~ '^(pg_|information_schema$)' or nspname = $1)) )";

constexpr const char* listed_tables_sql = R"(
  from pg_catalog.pg_class where relnamespace in (select oid from schemas)
    and relname like coalesce($2::pg_catalog.text, '%')) as found
  where type is not null and ($3::pg_catalog.text[] is null or type = any ($3))) )";

constexpr const char* listed_columns_sql = R"(
select attrelid, attname::pg_catalog.text as column_name,
  pg_catalog.col_description(attrelid, attnum) as remarks,
  pg_catalog.format_type(atttypid, atttypmod) as xdbc_type_name,
  case when attgenerated = '' then pg_catalog.pg_get_expr(adbin, adrelid) end as xdbc_column_def,
  case when attnotnull then 'NO' else 'YES' end as xdbc_is_nullable,
  place as ordinal_position, (not attnotnull)::pg_catalog.int4 as xdbc_nullable,
  (attidentity <> '' or coalesce(pg_catalog.pg_get_expr(adbin, adrelid) like 'nextval(%', false))
    ::pg_catalog.int4 as xdbc_is_autoincrement,
  (attgenerated <> '')::pg_catalog.int4 as xdbc_is_generatedcolumn
from (select *, pg_catalog.row_number() over (partition by attrelid order by attnum) as place
      from pg_catalog.pg_attribute
      where attrelid in (select oid from tables) and attnum > 0 and not attisdropped) as live
  left join pg_catalog.pg_attrdef on adrelid = attrelid and adnum = attnum
where attname like coalesce($4::pg_catalog.text, '%') order by attrelid, attnum)";

constexpr const char* listed_constraints_sql = R"(
select conrelid, conname::pg_catalog.text as name,
  case contype when 'c' then 'CHECK' when 'f' then 'FOREIGN KEY' when 'p' then 'PRIMARY KEY'
    else 'UNIQUE' end as type,
  array(select attname::pg_catalog.text
        from pg_catalog.unnest(conkey) with ordinality as key (number, place)
        join pg_catalog.pg_attribute on attrelid = conrelid and attnum = number order by place) as columns,
  array(select attname::pg_catalog.text
        from pg_catalog.unnest(confkey) with ordinality as key (number, place)
        join pg_catalog.pg_attribute on attrelid = confrelid and attnum = number order by place)
    as fk_columns,
  pg_catalog.current_database()::pg_catalog.text as fk_catalog,
  nspname::pg_catalog.text as fk_db_schema, relname::pg_catalog.text as fk_table
from pg_catalog.pg_constraint k left join pg_catalog.pg_class c on c.oid = confrelid
  left join pg_catalog.pg_namespace n on n.oid = relnamespace
where conrelid in (select oid from tables) and contype in ('c', 'f', 'p', 'u')
  and not exists (select from pg_catalog.pg_constraint where oid = k.conparentid and conrelid = k.conrelid)
order by conrelid, conname)";

nested_column required_text(const char* name) { return nested_column{name, "u"}.not_null(); }

nested_column object_columns() {
  const nested_column columns = list_of("table_columns", {required_text("column_name"),
                                                          {"ordinal_position", "i"},
                                                          {"remarks", "u"},
                                                          {"xdbc_data_type", "s"},
                                                          {"xdbc_type_name", "u"},
                                                          {"xdbc_column_size", "i"},
                                                          {"xdbc_decimal_digits", "s"},
                                                          {"xdbc_num_prec_radix", "s"},
                                                          {"xdbc_nullable", "s"},
                                                          {"xdbc_column_def", "u"},
                                                          {"xdbc_sql_data_type", "s"},
                                                          {"xdbc_datetime_sub", "s"},
                                                          {"xdbc_char_octet_length", "i"},
                                                          {"xdbc_is_nullable", "u"},
                                                          {"xdbc_scope_catalog", "u"},
                                                          {"xdbc_scope_schema", "u"},
                                                          {"xdbc_scope_table", "u"},
                                                          {"xdbc_is_autoincrement", "b"},
                                                          {"xdbc_is_generatedcolumn", "b"}});
  const nested_column usage = list_of("constraint_column_usage", {{"fk_catalog", "u"},
                                                                  {"fk_db_schema", "u"},
                                                                  required_text("fk_table"),
                                                                  required_text("fk_column_name")});
  const nested_column constraints =
      list_of("table_constraints",
              {{"constraint_name", "u"},
               required_text("constraint_type"),
               nested_column{"constraint_column_names", "+l", {{"item", "u"}}}.not_null(),
               usage});
  const nested_column tables =
      list_of("db_schema_tables",
              {required_text("table_name"), required_text("table_type"), columns, constraints});
  return {
      "",
      "+s",
      {{"catalog_name", "u"}, list_of("catalog_db_schemas", {{"db_schema_name", "u"}, tables})}};
}

/// A result's rows, by the OID in their first column.
class rows_by_owner {
 public:
  rows_by_owner() = default;
  explicit rows_by_owner(result found) : found_(std::move(found)) {
    for (const row_view row : *found_) rows_[row[0].as<oid>()].push_back(row);
  }

  /// Fills one list, or leaves it NULL if this level was not asked for.
  template <class Add>
  void fill(nested_column& list, oid owner, Add add) {
    if (!found_) return;
    for (const row_view row : rows_[owner]) {
      add(list.item(), row);
      list.item().end_struct();
    }
    list.end_list();
  }

 private:
  std::optional<result> found_;
  std::map<oid, std::vector<row_view>> rows_;
};

void copy_texts(nested_column& item, row_view row, std::initializer_list<const char*> names) {
  for (const char* name : names)
    item[name].add_text(row[name].as<std::optional<std::string_view>>());
}

void add_column(nested_column& item, row_view row) {
  copy_texts(item, row,
             {"column_name", "remarks", "xdbc_type_name", "xdbc_column_def", "xdbc_is_nullable"});
  for (const char* name :
       {"ordinal_position", "xdbc_nullable", "xdbc_is_autoincrement", "xdbc_is_generatedcolumn"}) {
    item[name].add_number(row[name].as<std::int64_t>());
  }
}

void add_constraint(nested_column& item, row_view row) {
  item["constraint_name"].add_text(row["name"].bytes());
  item["constraint_type"].add_text(row["type"].bytes());
  nested_column& names = item["constraint_column_names"];
  for (const auto& name : row["columns"].as<std::vector<std::string>>())
    names.item().add_text(name);
  names.end_list();
  nested_column& usage = item["constraint_column_usage"];
  for (const auto& name : row["fk_columns"].as<std::vector<std::string>>()) {
    copy_texts(usage.item(), row, {"fk_catalog", "fk_db_schema", "fk_table"});
    usage.item()["fk_column_name"].add_text(name);
    usage.item().end_struct();
  }
  usage.end_list();
}

}  // namespace

held_stream list_objects(connection& db, const object_filter& filter) {
  if (filter.depth < ADBC_OBJECT_DEPTH_ALL || filter.depth > ADBC_OBJECT_DEPTH_TABLES)
    throw failure{ADBC_STATUS_INVALID_ARGUMENT, "the depth is from 0 to 3"};
  const auto reaches = [&](int depth) {
    return filter.depth == ADBC_OBJECT_DEPTH_ALL || filter.depth >= depth;
  };
  const std::string with_tables =
      std::string{listed_schemas_sql} +
      ", tables as (select * from (select oid, relnamespace, relname, " + table_type_sql() +
      " as type" + listed_tables_sql;
  const auto of_tables = [&](const char* sql) {
    return query{with_tables + sql, filter.schema, filter.table, filter.table_types};
  };
  rows_by_owner schemas;
  rows_by_owner tables;
  rows_by_owner columns;
  rows_by_owner constraints;
  if (reaches(ADBC_OBJECT_DEPTH_DB_SCHEMAS)) {
    schemas = rows_by_owner{
        db.fetch({std::string{listed_schemas_sql} +
                      "select 1::pg_catalog.oid, oid, nspname from schemas order by nspname",
                  filter.schema})};
  }
  if (reaches(ADBC_OBJECT_DEPTH_TABLES))
    tables = rows_by_owner{db.fetch(
        of_tables("select relnamespace, oid, relname, type from tables order by relname"))};
  if (filter.depth == ADBC_OBJECT_DEPTH_ALL) {
    columns = rows_by_owner{db.fetch(of_tables(listed_columns_sql).bind(filter.column))};
    constraints = rows_by_owner{db.fetch(of_tables(listed_constraints_sql))};
  }

  const auto add_table = [&](nested_column& item, row_view row) {
    item["table_name"].add_text(row[2].bytes());
    item["table_type"].add_text(row[3].bytes());
    columns.fill(item["table_columns"], row[1].as<oid>(), add_column);
    constraints.fill(item["table_constraints"], row[1].as<oid>(), add_constraint);
  };
  const auto add_schema = [&](nested_column& item, row_view row) {
    item["db_schema_name"].add_text(row[2].bytes());
    tables.fill(item["db_schema_tables"], row[1].as<oid>(), add_table);
  };
  nested_column catalogs = object_columns();
  for (const auto& [name, is_own] : db.fetch<std::string, bool>({catalogs_sql, filter.catalog})) {
    catalogs["catalog_name"].add_text(name);
    // A connection cannot see into another database.
    schemas.fill(catalogs["catalog_db_schemas"], is_own ? 1 : 0, add_schema);
    catalogs.end_struct();
  }
  return std::move(catalogs).into_stream();
}

}  // namespace pgflume::adbc
