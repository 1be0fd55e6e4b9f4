// Instants in zones other than UTC, in each direction.
#include <cstdlib>

#include "client/zone_lookup.hpp"
#include "unit/types/containers.hpp"

namespace pgflume::test::containers {
namespace {

// The planner takes it for a large table. The instants are of all years, and then of those in
// which zones change.
constexpr const char* instants_sql = R"(
  create function pg_temp.instants(count int) returns setof timestamptz rows 1000000
  language plpgsql as $$ begin return query
    select to_timestamp(case i % 4 when 0 then h % 9224318016000 when 1 then -(h % 210866803200)
      when 2 then h % 40000000000 else h % 8300000000 - 4200000000 end) + i * interval '1 us'
    from generate_series(1, count) i, lateral (select abs(hashint8extended(i, 5)) as h) made
    union all select unnest('{infinity, -infinity, 4714-11-24 00:00+00 BC, NULL,
      294276-12-31 23:59:59.999999+00}'::timestamptz[]);
  end $$)";

texts zones_to_try(connection& db) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes the environment meanwhile
  if (std::getenv("PGFLUME_EVERY_ZONE") != nullptr) {
    return db.fetch<std::string>(
        "select name from pg_timezone_names where name !~ '^(posix|right)/'");
  }
  return {"Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe", "Africa/Casablanca",
          "Asia/Gaza",     "Asia/Manila",      "Africa/Freetown",     "UTC+3"};
}

}  // namespace

TEST_CASE("the looked-up offsets are the server's in all years", "[zones]") {
  connection db{shared_server().conninfo()};
  db.execute(instants_sql);
  const texts names = zones_to_try(db);
  std::size_t declined = 0;
  for (const std::string& name : names) {
    INFO(name);
    db.execute({"select set_config('timezone', $1, false)", name});
    const auto zone = client::look_up_zone(db, name);
    if (zone == nullptr) {
      WARN("left to the server: " << name);
      ++declined;
      continue;
    }
    int wrong = 0;
    db.for_each(
        "select floor(date_part('epoch', date_trunc('second', t, 'UTC')))::int8, "
        "date_part('timezone', t)::int4 from pg_temp.instants(10000) t where isfinite(t)",
        [&](std::int64_t moment, int offset) { wrong += zone->at(moment) != offset ? 1 : 0; });
    CHECK(wrong == 0);
  }
  CHECK(declined <= names.size() / 100);
}

TEST_CASE("instants are exported in a zone as the server prints them", "[zones]") {
  proxy relay{shared_server()};
  connection db{relay.conninfo()};
  db.execute(instants_sql);
  const std::string name = GENERATE("Europe/Berlin", "America/St_Johns");
  db.execute({"select set_config('timezone', $1, false)", name});
  // With the moments at and just before each half hour of some nights when clocks change.
  check_exports(db, R"(
    select t, array[t] as several, tstzrange(t, null) from (select pg_temp.instants(3000) union all
      select night + half * interval '30 min' - tick * interval '1 us'
      from unnest('{1945-05-23 12:00Z, 1996-10-26 12:00Z, 2501-03-26 12:00Z, 9024-10-30 12:00Z}'::timestamptz[]) night,
        generate_series(0, 48) half, generate_series(0, 1) tick) as moments (t))");

  const std::string large = "select t as v from pg_temp.instants(4) t";
  CHECK(is_printed_by_client(relay, db, large));
  CHECK(!is_printed_by_client(relay, db, large + " limit 1"));
  CHECK_THROWS_AS(
      exported(db,
               "select t, set_config('timezone', 'Asia/Tokyo', true) from pg_temp.instants(4) t",
               {}),
      error);
  for (const char* odd : {"AAA1BBB,J10,J11", "UTC+100"}) {
    db.execute({"select set_config('timezone', $1, false)", odd});
    CHECK(!is_printed_by_client(relay, db, large));
  }
}

TEST_CASE("a time with no offset is converted unless the clocks skipped or repeated it",
          "[zones]") {
  connection db{shared_server().conninfo()};
  const std::string name = GENERATE("Europe/Berlin", "Australia/Lord_Howe", "Pacific/Apia");
  db.execute({"select set_config('timezone', $1, false)", name});
  trial table{db, "timestamptz", "", client::look_up_zone(db, name)};
  texts values = db.fetch<std::string>(R"(
    select generate_series(start, start + interval '1 year', '59 min 59.5 s')::text
    from unnest('{0001-01-01, 1893-01-01, 2011-02-01, 9000-01-01}'::timestamp[]) start)");
  const auto declined =
      std::erase_if(values, [&](const auto& value) { return !table.converts(value); });
  CHECK(declined > 0);
  CHECK(declined < 40);
  table.compare(values);
}

}  // namespace pgflume::test::containers
