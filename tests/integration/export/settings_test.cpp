// A database's defaults never shape an export, and the client's own settings do.

#include <string>

#include <pgflume/pgflume.hpp>
#include <pgflume/table_export.hpp>

#include "integration/export/exported.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

constexpr const char* exact_row =
    "2024-04-03\t-1 days -02:00:00\t0.30000000000000004\tcafé\tsales.\"é\"\n";

connection to_odd_database(const std::string& extra = "") {
  static const std::string conninfo = [] {
    shared_server().psql("create database odd encoding 'LATIN1' locale 'C' template template0");
    shared_server().psql(R"(
        alter database odd set datestyle = 'SQL, DMY'; alter database odd set extra_float_digits = 0;
        alter database odd set intervalstyle = sql_standard; alter database odd set search_path = sales;
        create schema sales; create table sales."é" (d date, i interval, f float8, t text, r regclass);
        insert into sales."é" select '2024-04-03', '-1 day -2 hours', 0.1::float8 + 0.2, 'café', 'sales."é"';
        create table sales.many as select e.* from sales."é" e, generate_series(1, 5000))",
                         "dbname=odd client_encoding=UTF8");
    return shared_server().conninfo(route::unix_socket, "odd");
  }();
  return connection{conninfo + ' ' + extra};
}

std::string shaping_settings(connection& db) {
  return db.fetch_value<std::string>(
      "select string_agg(setting || source, ' ' order by name) from pg_settings where name in "
      "('DateStyle', 'IntervalStyle', 'extra_float_digits', 'client_encoding')");
}

TEST_CASE("a database's defaults do not shape a query's export", "[export]") {
  connection db = to_odd_database();
  std::optional<transaction> callers;
  if (GENERATE(false, true)) callers.emplace(db);
  const std::string before = shaping_settings(db);
  // The query's own date is still read day first.
  const query statement{"select * from \"é\" where d = '03/04/2024'"};
  for (const wire_mode wire : {wire_mode::automatic, wire_mode::text, wire_mode::copy}) {
    CHECK(exported(db, statement, {.wire = wire}) == exact_row);
  }
  CHECK(exported(db, "select array[f] a, i, r from \"é\"", {{file_format::jsonl}}) ==
        R"({"a":[0.30000000000000004],"i":"-1 days -02:00:00","r":"sales.\"é\""})"
        "\n");
  CHECK(exported(db, "select t from \"é\"", {{file_format::binary}}).ends_with("café\377\377"));
  CHECK(exported(db, "select null::regclass, 0::regclass, 'int4'::regtype", {}) ==
        "\\N\t-\tinteger\n");
  CHECK(mentions(thrown_by<usage_error>([&] { exported(db, "select array[r] from many", {}); }),
                 "search_path"));
  CHECK(shaping_settings(db) == before);
}

TEST_CASE("a database's defaults do not shape a table's export", "[export]") {
  const connector connect = [] { return to_odd_database(); };
  collector sink;
  export_table(connect, {"\"é\""}, sink);
  CHECK(sink.all == exact_row);

  std::string warnings;
  job_monitor monitor{[&](std::string_view text) { warnings += text; }, [](std::string_view) {}};
  std::string expected = sink.all;
  for (int row = 0; row < 5000; ++row) expected += exact_row;
  export_table(connect, {"many"}, sink, {.each = {.monitor = &monitor}, .jobs = 3});
  CHECK(first_difference(sink.all, expected) == "");
  CHECK(warnings == "");
}

TEST_CASE("the client's settings shape an export, and its manifest has them", "[export]") {
  const connector connect = [] {
    return to_odd_database(
        "client_encoding=LATIN1 options='-cdatestyle=German -cextra_float_digits=0 "
        "-csearch_path=sales'");
  };
  connection db = connect();
  db.execute("set intervalstyle = sql_standard");
  CHECK(exported(db, "table many limit 1", {}) ==
        "03.04.2024\t-1 2:00:00\t0.3\tcaf\xe9\t\"\xe9\"\n");

  const temp_directory directory;
  export_tables(connect, {{"many"}}, directory.path(), compression::none);
  const std::string manifest = read_file(directory / "manifest.json");
  for (const char* entry : {R"("DateStyle": "German, DMY")", R"("IntervalStyle": "postgres")",
                            R"("extra_float_digits": "0")", R"("encoding": "LATIN1")"}) {
    CHECK(manifest.find(entry) != std::string::npos);
  }
}

}  // namespace
}  // namespace pgflume::test
