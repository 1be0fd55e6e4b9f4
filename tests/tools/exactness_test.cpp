// Values that the server's usual output would not carry to another database.

#include <string>

#include "support/server_version.hpp"
#include "tools/loading.hpp"

namespace pgflume::test {
namespace {

// Dumps `source` as JSON Lines into `t`, and gives the lines.
std::string check_survives_json_lines() {
  const process_result dumped = rowdump({"-t", "source", "-Fjsonl"});
  check_ends(dumped, 0);
  check_ends(run(load_command({"-t", "t", "-Fjsonl"}), {.input = dumped.out}), 0);
  CHECK(answer("table t") == answer("table source"));
  return dumped.out;
}

TEST_CASE("JSON Lines keep bounds, dimensions and JSON inside other values", "[rowdump]") {
  const scratch_table scratch{"", R"sql(
      create domain list as int[]; create type mixed as (a int[], "B b" jsonb, c json);
      alter table t add a int[], add b jsonb[], add c json[], add d mixed, add e mixed[], add f list[];
      create table source (like t);
      insert into source (a) values ('{{1,2},{3,4}}'), ('[0:1]={7,8}'), ('[1:1][2:3]={{1,2}}'), ('{}'), (null);
      insert into source (b) values ('{"[1]",2,NULL}'), ('{{1,2},{3,4}}'), ('{"null",NULL}');
      insert into source (c) values (array[E'[1,\n2]'::json]), (array[' 1 '::json]), ('{"null"}');
      insert into source (d) values (row('[5:5]={1}', null, null)), (row(null, 'null', null)), ('(,,)');
      insert into source (e) values (array[row('[5:5]={1}', '1', '2')::mixed]);
      insert into source (f) values ('{"[0:0]={1}"}'), ('{{"{1}"},{"{2}"}}'))sql"};
  const std::string lines = check_survives_json_lines();
  CHECK(contains(lines, R"("a":[[1,2],[3,4]])"));
  CHECK(contains(lines, R"("a":"[0:1]={7,8}")"));
  CHECK(contains(lines, R"("b":[[1],2,null])"));
}

TEST_CASE("JSON Lines tell a JSON null from NULL", "[rowdump]") {
  const scratch_table scratch{
      "a json, b jsonb",
      "create table source (like t); insert into source values ('null', null), (null, 'null')"};
  CHECK(check_survives_json_lines() == "{\"a\": \tnull,\"b\":null}\n{\"a\":null,\"b\": \tnull}\n");
}

TEST_CASE("JSON Lines pass over a type's own cast to json", "[rowdump]") {
  const scratch_table scratch{"", R"sql(
      create type shade as enum ('dark', 'darker'); create domain tone as shade;
      create function vague(shade) returns json language sql as $$select '"dark"'::json$$;
      create cast (shade as json) with function vague; create type paint as (s shade, n int);
      alter table t add a shade, add b shade[], add c paint, add d tone[];
      create table source (like t);
      insert into source values ('darker', '{darker,NULL}', '(darker,1)', '{darker}'), (null, null, '(,)', null))sql"};
  check_survives_json_lines();
}

TEST_CASE("JSON Lines hold a PostGIS geometry exactly", "[rowdump]") {
  if (answer("select count(*) from pg_available_extensions where name = 'postgis'") == "0") {
    WARN("skipped: the server has no PostGIS");
    return;
  }
  const scratch_table scratch{"", R"sql(
      create extension postgis; alter table t add a geometry, add b geometry[], add c geography;
      create table source as select g as a, array[g, g] as b, g::geography as c
      from cast('SRID=4326;POINT(1.2345678901234567 2 3 4)' as geometry) g)sql"};
  check_survives_json_lines();
  shared_server().psql("drop extension postgis cascade");
}

TEST_CASE("a binary file holds names and types without a binary form as text", "[rowdump]") {
  const scratch_table scratch{"a text",
                              "create domain place as regclass; create type spot as (p place)"};
  const auto check_stored = [](const std::string& value) {
    CAPTURE(value);
    const process_result dumped = rowdump({"-Fbinary", "-c", "select " + value + " as a"});
    check_ends(dumped, 0, "stored as text");
    shared_server().psql("truncate t");
    check_ends(run(load_command({"-t", "t"}), {.input = dumped.out}), 0);
    CHECK(answer("table t") == answer("select " + value));
    check_fails(rowdump({"-Fbinary", "--wire=copy", "-c", "select " + value}), 1, "no binary form");
  };
  for (const char* value : {"'t'::regclass", "'english'::regconfig", "'{int4}'::regtype[]",
                            "'postgres'::regrole", "'{t}'::place[]", "row('t')::spot"}) {
    check_stored(value);
  }
  if (server_version() < 14) return;
  // A type with text's own input, output and order, but no send function.
  shared_server().psql(R"(
      create type mute;
      create function mute_in(cstring) returns mute language internal immutable strict as 'textin';
      create function mute_out(mute) returns cstring language internal immutable strict as 'textout';
      create type mute (input = mute_in, output = mute_out, like = text, collatable = true);
      create cast (mute as text) without function as implicit;
      create type muterange as range (subtype = mute, subtype_opclass = text_ops))");
  check_stored("'{[a,b)}'::mutemultirange");
}

}  // namespace
}  // namespace pgflume::test
