// A C++ enum with `enum_labels`.

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <pgflume/connection.hpp>
#include <pgflume/copy_writer.hpp>
#include <pgflume/structs.hpp>

#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/server.hpp"

namespace pgflume::test {
enum class weather : signed char { odd = -7, dry = 3, blank, null_word, unlisted };

struct forecast {
  double degrees;
  weather sky;
};
}  // namespace pgflume::test

template <>
struct pgflume::enum_labels<pgflume::test::weather> {
  using weather = test::weather;
  static constexpr std::array labels{
      std::pair{weather::dry, "dry"}, std::pair{weather::null_word, "NULL"},
      std::pair{weather::odd, "a \"b\",\t{c}\\ü"}, std::pair{weather::blank, ""}};
};

template <>
struct pgflume::column_names<pgflume::test::forecast> {
  static constexpr std::array names{"degrees", "sky"};
};

namespace pgflume::test {
namespace {

connection with_weather() {
  connection db{shared_server().conninfo()};
  db.execute_script(R"(
      create type pg_temp.weather as enum (e'a "b",\t{c}\\ü', 'dry', '', 'NULL', 'hail');
      create temp table day (id int, sky pg_temp.weather, skies pg_temp.weather[]))");
  return db;
}

TEST_CASE("an enum goes both ways by its labels", "[enum]") {
  using maybe = std::optional<weather>;
  connection db = with_weather();
  const std::vector<maybe> all{weather::odd, weather::dry, weather::blank, weather::null_word, {}};
  const query insert = "insert into day values ($1, $2, $3)";
  const std::string way = GENERATE("execute", "execute_many", "copy_in");
  CAPTURE(way);
  int id = 0;
  for (const maybe& sky : all) {
    ++id;
    if (way == "execute") db.execute({"insert into day values ($1, $2, $3)", id, sky, all});
    if (way == "execute_many") db.execute_many(insert, std::vector{std::tuple{id, sky, all}});
    if (way == "copy_in") {
      auto load = db.copy_in<int, maybe, std::vector<maybe>>("day");
      load.write(id, sky, all);
      load.finish();
    }
  }

  CHECK(
      db.fetch_value<int>(
          "select count(*) from day, lateral (select (enum_range(sky))[:4] || array[null::pg_temp."
          "weather]) expected (skies) where day.skies = expected.skies "
          "and sky is not distinct from expected.skies[id]") == 5);
  CHECK(db.fetch<maybe>("select sky from day order by id") == all);
  CHECK(db.fetch<maybe>("select sky::text from day order by id") == all);
  CHECK(db.fetch_value<std::vector<maybe>>("select skies from day limit 1") == all);
  CHECK(db.fetch("select sky from day where id = 2")[0][0].as<weather>() == weather::dry);
  CHECK(db.fetch_value<std::tuple<int, weather>>("select (id, sky) from day where id = 1") ==
        std::tuple{1, weather::odd});
  CHECK(db.fetch_one<forecast>("select sky, 1.5::float8 as degrees from day where id = 2").sky ==
        weather::dry);
}

TEST_CASE("an enum refuses what its labels lack", "[enum]") {
  connection db = with_weather();
  const auto unknown = thrown_by<value_error>(
      [&] { db.fetch_value<weather>("select 'hail'::pg_temp.weather as sky"); });
  CHECK(mentions(unknown, "\"hail\""));
  CHECK(mentions(unknown, "\"sky\""));
  CHECK_THROWS_AS(db.fetch_value<std::vector<weather>>("select '{dry,hail}'::pg_temp.weather[]"),
                  value_error);
  CHECK_THROWS_AS(db.fetch_value<weather>("select 'Dry'"), value_error);
  CHECK_THROWS_AS(db.fetch_value<weather>("select null::pg_temp.weather"), value_error);
  CHECK_THROWS_AS(db.fetch_value<weather>("select 3"), type_error);

  CHECK(mentions(thrown_by<value_error>([] { label_of(weather::unlisted); }), "value 6"));
  CHECK_THROWS_AS(db.execute({"insert into day (sky) values ($1)", weather::unlisted}),
                  value_error);
  CHECK_THROWS_AS(
      db.execute({"insert into day (skies) values ($1)", std::vector{weather::unlisted}}),
      value_error);
  CHECK_THROWS_AS(db.copy_in<weather>("day", {"sky"}).write(weather::unlisted), value_error);
  CHECK(db.fetch_value<int>("select count(*) from day") == 0);
}

}  // namespace
}  // namespace pgflume::test
