#include <array>
#include <chrono>
#include <cmath>
#include <list>
#include <random>
#include <ranges>
#include <set>

#include <pgflume/pgflume.hpp>

#include "integration/typed/both_formats.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/proxy.hpp"
#include "support/server.hpp"
#include "support/server_version.hpp"

namespace pgflume::test {
namespace {

using namespace std::chrono;

TEST_CASE("ranges and multiranges are read and sent", "[everyday]") {
  connection db{shared_server().conninfo()};
  check_both_formats(db, "select int4range(1, 5)", range<int>{1, 5});
  check_both_formats(db, "select int8range(1, 1)", range<int>{});
  check_both_formats(db, "select '(,)'::daterange", range<sys_days>{{}, {}});
  check_both_formats(db, {"select $1", range<int>{1, 4, false, true}}, range<int>{2, 5});
  const range<decimal> prices{decimal{"1.50"}, {}, false};
  check_both_formats(db, {"select $1", std::vector{prices, {}}}, std::vector{prices, {}});
  const range<sys_time<microseconds>> stay{{}, sys_days{2020y / 2 / 29} + 1us, false, true};
  check_both_formats(db, {"select $1", stay}, stay);
  CHECK(db.fetch_value<std::string>({"select $1::text", prices}) == "(1.50,)");
  check_refused<range<sys_days>>(db, "select daterange('2020-01-01', 'infinity')", "infinity");
  check_refused<range<int>, type_error>(db, "select daterange(null, null)", "daterange");

  db.execute("create type pg_temp.words as range (subtype = text, collation = \"C\")");
  const range<std::string> words{"", "z\\\"],)", true, true};
  CHECK(db.fetch_value<range<std::string>>({"select $1::pg_temp.words", words}) == words);
  if (server_version() < 14) return;
  check_both_formats(db, {"select $1", multirange<int>{{7, {}}, {1, 3}, {3, 5}, {}}},
                     multirange<int>{{1, 5}, {7, {}}});
  check_both_formats(db, {"select $1", multirange<int>{}}, multirange<int>{});
}

TEST_CASE("an inet is the server's", "[everyday]") {
  connection db{shared_server().conninfo()};
  for (const char* text :
       {"10.0.0.1", "10.1.2.3/8", "0.0.0.0/0", "::", "2001:db8::1/64", "::ffff:1.2.3.4"}) {
    check_both_formats(db, {"select $1::inet", text}, inet::parse(text));
    CHECK(inet::parse(text).to_string() == text);
    CHECK(db.fetch_value<std::string>({"select $1", inet::parse(text)}) == text);
  }
  check_both_formats(db, "select cidr '10/8'", inet{.address = {10}, .prefix = 8});
  for (const char* text : {"", "10.0.0", "10.0.0.1/33", "host"})
    CHECK_THROWS_AS(inet::parse(text), value_error);
  CHECK_THROWS_AS((query{"", inet{.prefix = 33}}), value_error);
}

TEST_CASE("any range of values is an array parameter", "[everyday]") {
  connection db{shared_server().conninfo()};
  const auto printed = [&](const auto& values) {
    return db.fetch_value<std::string>({"select $1::text", values});
  };
  const std::array numbers{3, 1, 2};
  CHECK(printed(numbers) == "{3,1,2}");
  CHECK(printed(std::span{numbers}.first(0)) == "{}");
  CHECK(printed(std::set<long>{2, 1}) == "{1,2}");
  CHECK(printed(std::list<std::array<bool, 1>>{{true}, {false}}) == "{{t},{f}}");
  CHECK(printed(std::list<std::optional<std::string_view>>{"a\"", {}}) == R"({"a\"",NULL})");
#ifndef __clang__  // Version 14 cannot compile libstdc++'s views.
  CHECK(printed(numbers | std::views::filter([](int each) { return each > 1; })) == "{3,2}");
  CHECK(printed(std::views::iota(1, 3)) == "{1,2}");
#endif
}

TEST_CASE("an array of a domain is read as one of its base type", "[everyday]") {
  proxy relay{shared_server()};
  connection db{relay.conninfo()};
  db.execute_script(
      "create domain pg_temp.id as int; create domain pg_temp.key as pg_temp.id;"
      "create domain pg_temp.share as real; create domain pg_temp.price as numeric");
  for (int run = 0; run < 2; ++run) {
    CHECK(db.fetch_value<std::vector<long>>("select '{1,2}'::pg_temp.key[]") ==
          std::vector<long>{1, 2});
    CHECK(db.fetch_value<std::vector<std::vector<decimal>>>(
              "select '{{1.5}}'::pg_temp.price[]")[0][0] == decimal{"1.5"});
    CHECK_THROWS_AS(db.fetch_value<std::vector<int>>("select '{1}'::pg_temp.share[]"), type_error);
  }
  db.fetch_value<std::vector<int>>("select array[1]");
  relay.take_round_trips();
  db.fetch_value<std::vector<int>>("select array[1]");
  db.fetch_value<std::vector<std::string>>("select array['a']");
  CHECK(relay.take_round_trips() == 2);
}

TEST_CASE("an untyped NULL goes into any optional, and text does not", "[everyday]") {
  connection db{shared_server().conninfo()};
  CHECK_FALSE(db.fetch_value<std::optional<int>>("select null"));
  CHECK_FALSE(db.fetch_value<std::optional<std::vector<uuid>>>({"select $1", nullptr}));
  check_both_formats(db, "select null", std::optional<sys_days>{});
  CHECK_THROWS_AS(db.fetch<std::optional<int>>("values (null), ('1234')"), type_error);
  check_refused<std::optional<int>, type_error>(db, "select '12'", "text");
  CHECK_THROWS_AS(db.fetch<std::optional<int>>("select description from pg_description limit 0"),
                  type_error);
}

TEST_CASE("decimals are ordered and made doubles as the server does it", "[everyday]") {
  connection db{shared_server().conninfo()};
  std::vector<std::string> texts{"NaN",  "0",     "0.000", "1.5",  "1.50", "-1.5",
                                 "1e30", "-1e30", "1e-30", "9e18", "0.1"};
  if (server_version() >= 14) texts.insert(texts.end(), {"Infinity", "-Infinity"});
  std::mt19937_64 random{15};
  while (texts.size() < 60) {
    const std::int64_t digits = static_cast<std::int64_t>(random()) >> random() % 64;
    texts.push_back(std::to_string(digits) + 'e' +
                    std::to_string(static_cast<int>(random() % 40) - 25));
  }
  db.for_each(
      {"select a, b, numeric_cmp(a, b), a::float8 from unnest($1::numeric[]) a, "
       "unnest($1::numeric[]) b",
       texts},
      [](const decimal& left, const decimal& right, int order, double nearest) {
        if ((left <=> right) != (order <=> 0) || (left.to_double() != nearest && !left.is_nan())) {
          FAIL_CHECK(left << " and " << right);
        }
      });
  CHECK(std::isnan(decimal{"NaN"}.to_double()));
  CHECK_THROWS_AS(decimal{"1e400"}.to_double(), value_error);
}

TEST_CASE("a clock's reading is floored to the microsecond", "[everyday]") {
  connection db{shared_server().conninfo()};
  for (const sys_time<nanoseconds> instant :
       {sys_time<nanoseconds>{1999ns}, {sys_time<nanoseconds>{-1ns}}, {system_clock::now()}}) {
    CHECK(db.fetch_value<sys_time<microseconds>>({"select $1", instant}) ==
          floor<microseconds>(instant));
  }
}

TEST_CASE("copy_in of several types takes a tuple", "[everyday]") {
  connection db{shared_server().conninfo()};
  db.execute_script(
      "create type pg_temp.spot as (x int, y text);"
      "create temp table visit (id bigint, stay int4range, place pg_temp.spot, host inet)");
  using spot = std::pair<int, std::string>;
  const std::tuple visit{1, range<int>{1, 5}, spot{2, "a\tb\\"}, inet::parse("::1")};
  auto load = db.copy_in<long, range<int>, spot, inet>("visit");
  load.write(visit);
  load.finish();
  CHECK((db.fetch_one<int, range<int>, spot, inet>("table visit") == visit));
}

}  // namespace
}  // namespace pgflume::test
