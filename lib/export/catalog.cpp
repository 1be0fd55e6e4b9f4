#include "export/catalog.hpp"

#include <cstdint>
#include <optional>
#include <utility>

#include <pgflume/table.hpp>

namespace pgflume::transfer {
namespace {

constexpr const char* given_types_sql = R"(
select place, statement, type, pg_catalog.format_type(type, modifier) as type_name
from rows from (pg_catalog.unnest($1::pg_catalog.int8[]), pg_catalog.unnest($2::pg_catalog.oid[]),
                pg_catalog.unnest($3::pg_catalog.int4[]))
  with ordinality as given (statement, type, modifier, place))";

// Syntax errors share the SQLSTATE, and the message may be translated.
bool is_about_several_statements(const server_error& cause) {
  return cause.sqlstate() == "42601" && cause.fields().source_function == "exec_parse_message";
}

}  // namespace

column_list describe_result(connection& db, const query& statement) {
  try {
    if (std::optional<column_list> columns = db.describe(statement)) return std::move(*columns);
  } catch (const server_error& cause) {
    if (!is_about_several_statements(cause)) throw;
    throw usage_error{
        "the query holds multiple statements, so none was run: give one, and put any settings in "
        "PGOPTIONS, as in PGOPTIONS='-c search_path=sales'"};
  }
  throw usage_error{
      "the statement is empty or returns no rows, so it was not run: add RETURNING, or use psql"};
}

described_queries describe_all(connection& db, const std::vector<query>& statements,
                               file_format format, detail::job_state& job) {
  described_queries found;
  std::vector<std::int64_t> owners;
  std::vector<oid> types;
  std::vector<std::int32_t> modifiers;
  for (const query& statement : statements) {
    job.check();
    found.each.push_back({describe_result(db, statement)});
    for (const column& each : found.each.back().columns) {
      owners.push_back(std::ssize(found.each) - 1);
      types.push_back(each.type_oid());
      modifiers.push_back(each.type_modifier());
    }
  }
  // Only the SQL that makes JSON names a composite's attributes.
  using enum client::type_catalog::wording;
  const std::string sql = client::type_catalog::sql(
      given_types_sql, format == file_format::jsonl ? with_names : without_names);
  db.for_each({sql, owners, types, modifiers}, [&](row_view row) {
    if (found.types.add(row)) return;
    const auto owner = static_cast<std::size_t>(row["statement"].as<std::int64_t>());
    found.each.at(owner).type_names.push_back(row["type_name"].as<std::string>());
  });
  return found;
}

std::string encoding_of(const connection& db) {
  return db.reported_setting("client_encoding").value_or("");
}

types::session_settings read_settings(connection& db) {
  const row found = db.fetch_one(R"(
select pg_catalog.current_setting('DateStyle') as date_style,
  pg_catalog.current_setting('TimeZone') as time_zone,
  pg_catalog.current_setting('IntervalStyle') as interval_style,
  pg_catalog.current_setting('bytea_output') as bytea_output,
  pg_catalog.current_setting('extra_float_digits')::pg_catalog.int4 as float_digits,
  pg_catalog.current_setting('server_version_num')::pg_catalog.int4 as server_version,
  pg_catalog.current_setting('lc_monetary') as lc_monetary,
  pg_catalog.current_setting('timezone_abbreviations') as abbreviations,
  pg_catalog.current_schemas(false)::pg_catalog.text not in ('{}', '{public}') as hides_schemas)");
  return {.date_style = found["date_style"].as<std::string>(),
          .time_zone = found["time_zone"].as<std::string>(),
          .interval_style = found["interval_style"].as<std::string>(),
          .bytea_output = found["bytea_output"].as<std::string>(),
          .extra_float_digits = found["float_digits"].as<int>(),
          .server_version = found["server_version"].as<int>(),
          .client_encoding = encoding_of(db),
          .lc_monetary = found["lc_monetary"].as<std::string>(),
          .timezone_abbreviations = found["abbreviations"].as<std::string>(),
          .hides_schemas = found["hides_schemas"].as<bool>()};
}

std::string identify_table(connection& db, std::string_view name) {
  // Casting from text keeps a name made of digits from being taken for an OID.
  return db.fetch_value<std::string>(
      {"select identity from pg_catalog.pg_identify_object("
       "'pg_catalog.pg_class'::pg_catalog.regclass, $1::pg_catalog.text::pg_catalog.regclass, 0)",
       name});
}

bool try_import_snapshot(connection& db, const std::string& snapshot) {
  // The command takes no parameter, so nothing but an identifier's own characters may reach it.
  if (snapshot.empty() ||
      snapshot.find_first_not_of("0123456789ABCDEFabcdef-") != std::string::npos) {
    throw usage_error{
        "a snapshot's identifier is made of hexadecimal digits and dashes, as in "
        "00000003-0000001B-1"};
  }
  try {
    db.execute("set transaction snapshot '" + snapshot + '\'');
  } catch (const server_error& cause) {
    // The last is for a transaction that has ended, and has left its snapshot's file behind.
    const std::string_view code = cause.sqlstate();
    if (code != "22023" && code != "42704" && code != "55000") throw;
    return false;
  }
  return true;
}

void import_snapshot(connection& db, const std::string& snapshot) {
  if (try_import_snapshot(db, snapshot)) return;
  throw usage_error{"this server has no snapshot " + snapshot +
                    ": the transaction that exported it must stay open"};
}

}  // namespace pgflume::transfer

pgflume::query pgflume::select_all(connection& db, std::string_view table) {
  return "select * from " + transfer::identify_table(db, table);
}
