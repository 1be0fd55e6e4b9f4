#include <string>

#include <pgflume/export.hpp>
#include <pgflume/pgflume.hpp>
#include <pgflume/table_export.hpp>

#include "integration/export/exported.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/server.hpp"
#include "support/server_version.hpp"

namespace pgflume::test {
namespace {

std::string json_lines(connection& db, const query& statement,
                       wire_mode wire = wire_mode::automatic) {
  return exported(db, statement, {.output = {.format = file_format::jsonl}, .wire = wire});
}

void check_equals_server(connection& db, const std::string& sql) {
  INFO(sql);
  std::string expected;
  db.for_each(
      "select translate(row_to_json(whole)::text, E'\\n\\r', '  ') from (" + sql + ") whole",
      [&](std::string_view line) { expected.append(line).append("\n"); });
  REQUIRE(!expected.empty());
  CHECK(first_difference(json_lines(db, sql), expected) == "");
  CHECK(first_difference(json_lines(db, sql, wire_mode::text), expected) == "");
}

}  // namespace

TEST_CASE("JSON Lines of the edge values equal row_to_json", "[export][jsonl]") {
  for (const char* setting :
       {"timezone = 'UTC'", "timezone = 'Europe/Amsterdam'", "timezone = 'America/St_Johns'",
        "timezone = 'UTC+100'", "datestyle = 'German'", "intervalstyle = 'postgres_verbose'",
        "extra_float_digits = 0", "bytea_output = 'escape'", "client_encoding = 'SQL_ASCII'"}) {
    INFO(setting);
    connection db{shared_server().conninfo()};
    db.execute(std::string{"set "} + setting);
    for (const char* table : {"ints", "floats", "numerics", "times", "texts", "lone"}) {
      check_equals_server(db, std::string{"table edge."} + table);
    }
    // But for what row_to_json loses.
    check_equals_server(db, "select * from edge.others where array_lower(d, 1) is distinct from 0");
    check_equals_server(db,
                        "select timestamptz '0044-03-15 12:00:00.5+00 BC' a, timestamp "
                        "'10000-01-01' b, timestamptz '-infinity' c, date '-infinity' d");
  }
}

TEST_CASE("JSON Lines keep the kind of the rarer types", "[export][jsonl]") {
  connection db{shared_server().conninfo()};
  check_equals_server(db, R"(select '1 2'::int2vector a, '1 2'::oidvector b, row(1, 'x') c,
      '\'::"char" d, 'pg_class'::regclass e, point(1, 2) f, 'a & b'::tsquery g, '7'::xid h,
      int4range(1, 2) i, '$."a"'::jsonpath j, pg_sleep(0) k, '=r/postgres'::aclitem l,
      E'[1,\r\n\t"\\n"]'::json m, array['{ }'::json] n, 'x'::name o)");
  if (server_version() >= 14) check_equals_server(db, "select '{[1,2)}'::int4multirange");
  check_equals_server(db, "select t from pg_type t where typname = 'int4'");
}

TEST_CASE("JSON Lines hold an array from every statement that allows it", "[export][jsonl]") {
  connection db{shared_server().conninfo()};
  db.execute_script(R"(create temp table kept (a int[]);
      create procedure pg_temp.p(inout a int[]) language sql as 'select a')");
  for (const char* sql : {
           "insert into kept values ('{1}') returning a;",
           "with gone as (delete from kept returning a) table gone -- note",
           "with \"x)\" (a) as (select '{1}'::int[]) /* ( */ insert into kept table \"x)\" "
           "returning a",
           "with recursive values as materialized (select ')'), delete (a) as (with none_ as "
           "(select) "
           "update kept set a = a returning a) -- note\n (select a from delete) order by 1",
           "with locked as (select a from kept for update) select a from locked",
       }) {
    INFO(sql);
    CHECK(json_lines(db, sql) == "{\"a\":[1]}\n");
  }
  CHECK(mentions(thrown_by<usage_error>([&] { json_lines(db, "call pg_temp.p('{1}')"); }),
                 "column \"a\" (integer[])"));
}

TEST_CASE("JSON strings are escaped at every length and place", "[export][jsonl]") {
  connection db{shared_server().conninfo()};
  check_equals_server(db,
                      "select repeat('é', place % 3) || repeat('x', place) || chr(code) || "
                      "repeat(chr(code + 1), place % 10) as text "
                      "from generate_series(1, 300) code, generate_series(0, 20) place");
  check_equals_server(db, R"(select repeat(chr(1), size) a, repeat(E'a"\n🙂', size) b,
      ('[' || repeat(E'1,\n', size) || '1]')::json c, repeat('9', least(size, 99999))::numeric d,
      convert_to(repeat('é', size), 'UTF8') e, inet '::1' + size f
      from unnest(array[4095, 4096, 4097, 8192, 300000]) size)");
}

TEST_CASE("JSON keys are escaped and distinct", "[export][jsonl]") {
  connection db{shared_server().conninfo()};
  check_equals_server(db, "select 1 as \"a\"\"\\\n\", 2 as \"" + std::string(63, '\1') + '"');
  CHECK(json_lines(db, "select 1 a, 2 a, 3 a_2, array[4] a, 5 a_2") ==
        "{\"a\":1,\"a_3\":2,\"a_2\":3,\"a_4\":[4],\"a_2_2\":5}\n");
  CHECK(json_lines(db, "select from generate_series(1, 2)") == "{}\n{}\n");
  CHECK(json_lines(db, "select 1 where false").empty());
}

TEST_CASE("JSON Lines are UTF-8 or an error", "[export][jsonl]") {
  shared_server().psql(
      "create database jsonl_bytes encoding 'SQL_ASCII' locale 'C' template template0");
  connection db{shared_server().conninfo(route::unix_socket, "jsonl_bytes") +
                " client_encoding=SQL_ASCII"};
  for (const std::string bytes : {"\\xff", "\\x80", "\\xc3", "\\xc3(", "\\xc0\\xaf",
                                  "\\xe0\\x80\\xaf", "\\xed\\xa0\\x80", "\\xf4\\x90\\x80\\x80"}) {
    INFO(bytes);
    const std::string sql = "select 1 id, unnest(array['größe', E'12345678" + bytes + "']) note";
    CHECK(mentions(thrown_by<value_error>([&] { json_lines(db, sql); }),
                   "row 2, column \"note\": byte 9"));
  }
  CHECK(mentions(thrown_by<value_error>([&] { json_lines(db, "select 1 as \"\xff\""); }),
                 "name of column 1"));
  db.execute("create table bad as select E'\\xff' as note");
  const auto connect = [] {
    return connection{shared_server().conninfo(route::unix_socket, "jsonl_bytes") +
                      " client_encoding=SQL_ASCII"};
  };
  collector sink;
  CHECK(mentions(thrown_by<value_error>([&] {
                   export_table(connect, {"bad"}, sink,
                                {.each = {{file_format::jsonl}}, .jobs = 2});
                 }),
                 db.fetch_value<int>("select current_setting('server_version_num')::int4") < 140'000
                     ? "public.bad: row 1"
                     : "public.bad, pages 0 to 0: row 1"));
  db.execute("set client_encoding = 'LATIN1'");
  CHECK(mentions(thrown_by<usage_error>([&] { json_lines(db, "select 1"); }), "LATIN1"));
}

TEST_CASE("JSON Lines never hold a date in another style", "[export][jsonl]") {
  connection db{shared_server().conninfo()};
  const query changing{"select set_config('datestyle', 'German', true), current_date"};
  CHECK(mentions(thrown_by<value_error>([&] { json_lines(db, changing, wire_mode::text); }),
                 "DateStyle"));
}

}  // namespace pgflume::test
