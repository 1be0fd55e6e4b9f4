#include <array>
#include <chrono>

#include <pgflume/pgflume.hpp>
#include <pgflume/structs.hpp>

#include "integration/typed/both_formats.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/proxy.hpp"
#include "support/server.hpp"

namespace pgflume::test {

struct full_name {
  std::string first;
  std::string last;
  bool operator==(const full_name&) const = default;
};

struct measurement {
  double value;
  std::string unit;
  std::optional<std::chrono::sys_days> day;
  bool operator==(const measurement&) const = default;
};

}  // namespace pgflume::test

template <>
struct pgflume::column_names<pgflume::test::full_name> {
  static constexpr std::array names{"first", "last"};
};
template <>
struct pgflume::column_names<pgflume::test::measurement> {
  static constexpr std::array names{"value", "unit", "day"};
};

namespace pgflume::test {
namespace {

const full_name ada{"Ada", "Lovelace"};

connection with_people() {
  connection db{shared_server().conninfo()};
  db.execute_script(
      "create temp table person (last text, age int, first text);"
      "insert into person values ('Lovelace', 36, 'Ada')");
  return db;
}

TEST_CASE("a struct with column_names meets columns by name", "[structs]") {
  connection db = with_people();
  CHECK(db.fetch_one<full_name>("select last, first from person") == ada);
  CHECK(db.fetch<full_name>("table person") == std::vector{ada});
  CHECK(db.fetch("table person")[0].as<full_name>() == ada);
  db.for_each("table person", [](const full_name& each) { CHECK(each == ada); });
  CHECK(mentions(
      thrown_by<type_error>([&] { db.fetch<full_name>("select last from person where false"); }),
      "\"first\""));
  CHECK(mentions(thrown_by<type_error>([&] { db.fetch<full_name>("select *, first from person"); }),
                 "ambiguous"));

  const std::vector<std::string> columns =
      GENERATE(std::vector<std::string>{}, std::vector<std::string>{"last", "first"});
  auto load = db.copy_in<full_name>("person", columns);
  load.write(ada);
  load.finish();
  CHECK(db.fetch<full_name>("table person") == std::vector{ada, ada});
}

TEST_CASE("members by name are exact under any setting", "[structs]") {
  proxy relay{shared_server()};
  const std::size_t cache = GENERATE(0U, 4U);
  connection db{relay.conninfo(), {.statement_cache_size = cache}};
  db.execute_script(
      "set extra_float_digits = -3; set datestyle = 'SQL, DMY'; create temp view reading as "
      "select date '1970-01-02' as day, 1, 2.5 as unit, 0.1::float8 + 0.2 as value");
  const measurement expected{0.1 + 0.2, "2.5", std::chrono::sys_days{std::chrono::days{1}}};
  CHECK(db.fetch_one<measurement>("select * from reading") == expected);
  const prepared_statement known = db.prepare("select * from reading");
  relay.take_round_trips();
  CHECK(db.fetch_one<measurement>("select * from reading") == expected);
  CHECK(db.fetch_one<measurement>(known()) == expected);
  CHECK(db.fetch_one<full_name>("select 'Lovelace' as last, 'Ada' as first") == ada);
  CHECK(relay.take_round_trips() == (cache == 0 ? 4 : 3));

  db.execute_script(
      "drop view reading; create temp view reading as select 2.5 as unit, 0.5::float8 as value, "
      "null::date as day");
  CHECK(db.fetch_one<measurement>("table reading") == measurement{0.5, "2.5", {}});
  const transaction work{db};
  for (const measurement& each : db.cursor<measurement>("table reading")) CHECK(each.value == 0.5);
}

TEST_CASE("a struct in a field's place is a composite", "[structs]") {
  connection db = with_people();
  using names = std::vector<full_name>;
  CHECK(db.fetch_value<names>("select array_agg(row(first, last)) from person") == names{ada});
  CHECK(db.fetch_value<names>("select array_agg(p) from person p") == names{ada});
  CHECK(db.fetch_one<int, std::optional<full_name>>("select 1, p from person p") ==
        std::tuple{1, ada});
  db.execute_script(
      "alter table person rename first to was; alter table person rename last to first;"
      "alter table person rename was to last");
  const query whole{"select p from person p"};
  CHECK(db.fetch_value<full_name>(whole) == full_name{"Lovelace", "Ada"});
  CHECK(db.fetch_value<full_name>(whole.with_result_formats({wire_format::text})) ==
        full_name{"Lovelace", "Ada"});
  // An untyped call has not looked the names up.
  check_refused<full_name, type_error>(db, whole, "full_name");
  CHECK_THROWS_AS(db.fetch_value<measurement>(whole), type_error);
  CHECK_THROWS_AS(db.fetch_value<full_name>("select 1"), type_error);
  check_refused<full_name>(db, "select row('a')", "1 fields");
  check_refused<full_name>(db, "select row('a', null)", "NULL");
  CHECK_THROWS_AS((db.fetch_value<std::tuple<int, int>>("select row(1, 1.5::real)")), value_error);
}

TEST_CASE("a composite comes back as it was sent", "[structs]") {
  connection db{shared_server().conninfo()};
  db.execute_script(
      "create type pg_temp.size as enum ('small'); create domain pg_temp.count as int;"
      "create type pg_temp.pair as (a text, b text);"
      "create type pg_temp.part as (n pg_temp.count, s pg_temp.size, p pg_temp.pair[], r "
      "int4range, f float8)");
  using pair = std::pair<std::optional<std::string>, std::string>;
  using part = std::tuple<int, std::string, std::vector<pair>, std::optional<range<int>>, double>;
  const std::string awkward = GENERATE("", "a,b", "\"", "\\\"\"", "(,)", " NULL ", "{é}\n");
  const part sent{
      7, "small", {{std::nullopt, awkward}, {awkward, "x"}}, range<int>{1, 5}, 0.1 + 0.2};
  const query echo{"select $1::pg_temp.part", sent};
  CHECK((db.fetch_value<part>(echo) == sent));
  CHECK((db.fetch_value<part>(echo.with_result_formats({wire_format::text})) == sent));
  CHECK(db.fetch_value<std::string>({"select (($1::pg_temp.part).p[1]).b", sent}) == awkward);
  check_both_formats(db, {"select row(null, $1::text)", awkward}, pair{std::nullopt, awkward});
}

TEST_CASE("a struct with names is never sent into other attributes", "[structs]") {
  connection db = with_people();
  db.execute("create type pg_temp.alike as (first text, last text)");
  db.execute("create type pg_temp.swapped as (last text, first text)");
  CHECK(db.fetch_value<std::string>({"select ($1::pg_temp.alike).last", ada}) == "Lovelace");
  CHECK(mentions(thrown_by<type_error>([&] {
                   db.execute({"select $1::pg_temp.swapped", ada});
                 }),
                 "(last, first)"));
  CHECK_THROWS_AS(db.execute({"select $1::pg_temp.swapped[]", std::vector{ada}}), type_error);
  CHECK_THROWS_AS(db.execute(db.prepare("select $1::pg_temp.swapped")(ada)), type_error);
  CHECK_THROWS_AS(db.pipeline({{"select $1::pg_temp.swapped", ada}}), usage_error);
  CHECK(db.fetch_value<std::string>(
            {"select ($1::pg_temp.swapped).last", std::tie(ada.last, ada.first)}) == "Lovelace");
}

}  // namespace
}  // namespace pgflume::test
