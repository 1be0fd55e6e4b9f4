#include <chrono>

#include "integration/typed/server_values.hpp"
#include "support/server_version.hpp"

namespace pgflume::test {
namespace {

using namespace std::chrono;
using instant = sys_time<microseconds>;
using wall_time = local_time<microseconds>;
using time_of_day = hh_mm_ss<microseconds>;

constexpr const char* timestamps = R"(
    select unnest('{4714-11-24 BC, 0001-12-31 23:59:59.999999 BC, 0001-02-29 BC, 0001-01-01,
                    1890-06-01 12:00, 1969-12-31 23:59:59.5, 2000-01-01, 2024-03-31 01:00:00.12,
                    10000-01-01, 294247-01-10 04:00:54.775807}'::timestamp[]) union all
    select '4700-01-01 BC'::timestamp + random() ^ 6 * interval '100000000 days'
    from generate_series(1, 60))";

TEST_CASE("dates and times go to the server and back under any settings", "[values]") {
  connection db = seeded_session();
  for (const auto& [style, zone] : {std::pair{"ISO, MDY", "UTC"},
                                    {"ISO, DMY", "Europe/Amsterdam"},
                                    {"ISO, YMD", "America/St_Johns"},
                                    {"ISO", "<odd>-100:59"},
                                    {"German", "Asia/Kathmandu"},
                                    {"SQL, DMY", "Pacific/Kiritimati"},
                                    {"Postgres, YMD", "Africa/Monrovia"}}) {
    INFO(style << " in " << zone);
    set_local(db, "DateStyle", style);
    set_local(db, "TimeZone", zone);
    const auto text = style[0] == 'I' ? server_text::is_read : server_text::may_be_refused;
    check_round_trips<sys_days>(db, "date", R"(
        select a from edge.times where isfinite(a) union all
        select '4714-11-24 BC'::date + (random() ^ 8 * 2147483493)::int from generate_series(1, 60))",
                                text);
    check_round_trips<year_month_day>(db, "date", R"(
        select '32767-12-31'::date - (random() * 13000000)::int * sign(i)::int
        from generate_series(0, 30) i)",
                                      text);
    check_round_trips<wall_time>(db, "timestamp", timestamps, text);
    check_round_trips<instant>(
        db, "timestamptz",
        std::string{"select v at time zone 'UTC' from ("} + timestamps + ") t (v)", text);
    check_round_trips<time_of_day>(db, "time", R"(
        select d from edge.times union all
        select '00:00'::time + random() * interval '24 hours' from generate_series(1, 30))");
  }
}

TEST_CASE("dates and times have the server's meaning", "[values]") {
  connection db = seeded_session();
  set_local(db, "TimeZone", "Europe/Amsterdam");
  for (const wire_format format : {wire_format::text, wire_format::binary}) {
    CHECK(selected<year_month_day>(db, "date '0044-03-15 BC'", format) == year{-43} / 3 / 15);
    CHECK(selected<instant>(db, "timestamptz '1890-06-01 12:00Z'", format) ==
          sys_days{1890y / 6 / 1} + 12h);
    CHECK(selected<wall_time>(db, "date '2024-02-29'", format) == local_days{2024y / 2 / 29});
    CHECK(selected<local_seconds>(db, "timestamp '294276-12-31 23:59:59'", format)
              .time_since_epoch() == 9'224'318'015'999s);
    CHECK(selected<system_clock::time_point>(db, "to_timestamp(1.5)", format).time_since_epoch() ==
          1500ms);
    CHECK(selected<time_of_day>(db, "time '24:00'", format).to_duration() == 24h);
    CHECK(selected<interval>(db, "interval '-1 year 2 days -00:00:00.5'", format) ==
          interval{-12, 2, -500'000});
    CHECK(selected<hours>(db, "interval '2000000000 hours'", format) == 2'000'000'000h);
    CHECK_THROWS_AS(selected<instant>(db, "localtimestamp", format), type_error);
    CHECK_THROWS_AS(selected<instant>(db, "current_date", format), type_error);
    CHECK_THROWS_AS(selected<wall_time>(db, "now()", format), type_error);
  }
  CHECK(db.fetch_value<bool>({"select $1 = to_timestamp(2)", sys_time<nanoseconds>{2s}}));
  CHECK(db.fetch_value<std::string>({"select $1", -90min}) == "-01:30:00");
}

TEST_CASE("a date or time that does not fit is an error", "[values]") {
  connection db = seeded_session();
  for (const std::string infinity : {"'infinity'", "'-infinity'"}) {
    CHECK(unreadable<sys_days>(db, "date " + infinity, "infinity"));
    CHECK(unreadable<wall_time>(db, "date " + infinity, "infinity"));
    CHECK(unreadable<local_seconds>(db, "timestamp " + infinity, "infinity"));
    CHECK(unreadable<instant>(db, "timestamptz " + infinity, "infinity"));
    if (db.fetch_value<int>("select current_setting('server_version_num')::int") >= 170000) {
      CHECK(unreadable<interval>(db, "interval " + infinity, "infinity"));
    }
  }
  CHECK(unreadable<year_month_day>(db, "date '32768-01-01'", "32767"));
  CHECK(unreadable<wall_time>(db, "date '5874897-12-31'", "range"));
  CHECK(unreadable<instant>(db, "timestamptz '294247-01-10 04:00:54.775808Z'", "range"));
  CHECK(unreadable<sys_time<nanoseconds>>(db, "timestamptz '2263-01-01'", "range"));
  CHECK(unreadable<sys_seconds>(db, "to_timestamp(-0.5)", "precise"));
  CHECK(unreadable<seconds>(db, "interval '1 day'", "days"));
  CHECK(unreadable<nanoseconds>(db, "interval '2000000000 hours'", "range"));

  CHECK(unsendable(1ns, "floor"));
  CHECK(unsendable(1ns, "floor"));
  CHECK(unsendable(instant::min(), "range"));
  CHECK(unsendable(sys_seconds::max(), "range"));
  CHECK(unsendable(sys_days::max(), "range"));
  CHECK(unsendable(2023y / 2 / 29, "no such day"));
  CHECK(unsendable(time_of_day{-1us}, "24:00"));
  CHECK(unsendable(time_of_day{24h + 1us}, "24:00"));
  CHECK(unsendable(seconds::max(), "too long"));
  CHECK(unsendable(interval{INT32_MAX, INT32_MAX, INT64_MAX}, "infinity"));
}

TEST_CASE("intervals go to the server and back in every IntervalStyle", "[values]") {
  connection db = seeded_session();
  // Before 15, the server cannot parse the longest times.
  const std::string longest = server_version() >= 15
                                  ? "select unnest('{PT2562047788H54.775807S, "
                                    "PT-2562047788H-54.775808S}'::interval[]) union all"
                                  : "";
  for (const std::string style : {"postgres", "iso_8601", "sql_standard", "postgres_verbose"}) {
    INFO(style);
    set_local(db, "IntervalStyle", style);
    const auto text = style == "postgres" || style == "iso_8601" ? server_text::is_read
                                                                 : server_text::may_be_refused;
    check_round_trips<interval>(db, "interval", longest + R"(
        select f from edge.times union all
        select unnest('{P-2147483648M2147483647D, PT-0.000001S}'::interval[]) union all
        select make_interval(months => ((random() * 2 - 1) ^ 21 * 2000)::int,
                             days => ((random() * 2 - 1) ^ 21 * 2000)::int,
                             secs => (random() * 2 - 1) ^ 21 * 1e9)
        from generate_series(1, 150))",
                                text);
    check_round_trips<microseconds>(
        db, "interval",
        "select make_interval(secs => (random() - 0.5) * 1e6) from generate_series(1, 20)", text);
  }
}

}  // namespace
}  // namespace pgflume::test
