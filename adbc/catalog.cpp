#include "catalog.hpp"

#include <algorithm>

#include <pgflume/arrow.hpp>
#include <pgflume/identifier.hpp>
#include <pgflume/version.hpp>

#include "failure.hpp"
#include "nested_column.hpp"

namespace pgflume::adbc {
namespace {

constexpr std::pair<char, std::string_view> table_kinds[] = {{'r', "table"},
                                                             {'v', "view"},
                                                             {'m', "materialized_view"},
                                                             {'f', "foreign_table"},
                                                             {'p', "partitioned_table"}};

nested_column info_columns() {
  const nested_column entries =
      nested_column{
          "entries", "+s", {nested_column{"key", "i"}.not_null(), {"value", "+l", {{"item", "i"}}}}}
          .not_null();
  return {"",
          "+s",
          {nested_column{"info_name", "I"}.not_null(),
           {"info_value",
            "+ud:0,1,2,3,4,5",
            {{"string_value", "u"},
             {"bool_value", "b"},
             {"int64_value", "l"},
             {"int32_bitmask", "i"},
             {"string_list", "+l", {{"item", "u"}}},
             {"int32_to_int32_list_map", "+m", {entries}}}}}};
}

}  // namespace

void check_catalog(connection& db, const std::optional<std::string>& catalog) {
  if (!catalog || catalog->empty() ||
      db.fetch_value<bool>({"select pg_catalog.current_database() = $1", *catalog})) {
    return;
  }
  throw failure{ADBC_STATUS_NOT_FOUND,
                "a connection reaches only its own database, not " + *catalog};
}

held_stream driver_info(connection& db, std::optional<std::span<const std::uint32_t>> codes) {
  nested_column info = info_columns();
  nested_column& values = info["info_value"];
  const auto add = [&](std::uint32_t code, const char* kind, auto value) {
    if (codes && std::ranges::count(*codes, code) == 0) return;
    if constexpr (std::is_integral_v<decltype(value)>) {
      values[kind].add_number(value);
    } else {
      values[kind].add_text(value);
    }
    values.end_union(kind);
    info["info_name"].add_number(code);
    info.end_struct();
  };
  add(ADBC_INFO_VENDOR_NAME, "string_value", "PostgreSQL");
  add(ADBC_INFO_VENDOR_VERSION, "string_value", db.reported_setting("server_version").value_or(""));
  add(ADBC_INFO_VENDOR_SQL, "bool_value", 1);
  add(ADBC_INFO_VENDOR_SUBSTRAIT, "bool_value", 0);
  add(ADBC_INFO_DRIVER_NAME, "string_value", "pgflume");
  add(ADBC_INFO_DRIVER_VERSION, "string_value", version());
  add(ADBC_INFO_DRIVER_ADBC_VERSION, "int64_value", ADBC_VERSION_1_1_0);
  return std::move(info).into_stream();
}

held_stream table_types() {
  nested_column types{"", "+s", {nested_column{"table_type", "u"}.not_null()}};
  for (const auto& kind : table_kinds) {
    types["table_type"].add_text(kind.second);
    types.end_struct();
  }
  return std::move(types).into_stream();
}

std::string table_type_sql() {
  std::string sql = "case relkind";
  for (const auto& [kind, name] : table_kinds)
    sql.append(" when '").append(1, kind).append("' then '").append(name) += '\'';
  return sql + " end";
}

held_schema table_schema(connection& db, const std::optional<std::string>& catalog,
                         const std::optional<std::string>& schema, const std::string& table) {
  check_catalog(db, catalog);
  const std::string name =
      (schema && !schema->empty() ? quote_identifier(*schema) + '.' : "") + quote_identifier(table);
  // The server's own error would fail the caller's transaction.
  if (!db.fetch_value<bool>({"select pg_catalog.to_regclass($1) is not null", name}))
    throw failure{ADBC_STATUS_NOT_FOUND, "there is no table " + name};
  held_stream unread{arrow_stream(db, "select * from " + name, {.common_types = true})};
  return schema_of(unread);
}

}  // namespace pgflume::adbc
