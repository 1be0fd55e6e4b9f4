// The client's rendering of binary values, against the server's own COPY.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include <pgflume/export.hpp>
#include <pgflume/pgflume.hpp>

#include "integration/export/exported.hpp"
#include "support/catch.hpp"
#include "support/proxy.hpp"
#include "support/server.hpp"
#include "support/server_version.hpp"

namespace pgflume::test {
namespace {

void check_equals_copy(connection& db, const query& statement) {
  INFO(statement.sql());
  const std::string expected = exported(db, statement, {.wire = wire_mode::copy});
  REQUIRE(!expected.empty());
  CHECK(first_difference(exported(db, statement, {}), expected) == "");
}

// Random bits, then each power of two and each short decimal with its neighbours. Those are where
// the gaps are uneven, and where a midpoint can be the shortest decimal.
template <class Float, class Bits>
std::vector<Float> trying_floats(std::size_t random_count) {
  using limits = std::numeric_limits<Float>;
  std::mt19937_64 random{20'240'229};
  std::vector<Float> values(random_count);
  for (Float& value : values) value = std::bit_cast<Float>(static_cast<Bits>(random()));
  const auto add_around = [&](Float value) {
    values.insert(values.end(), {std::nextafter(value, Float{0}), -value,
                                 std::nextafter(value, limits::infinity())});
  };
  for (int power = limits::min_exponent - limits::digits; power <= limits::max_exponent; ++power) {
    add_around(std::ldexp(Float{1}, power));
  }
  for (int power = -45; power <= 45; ++power) {
    for (int digits = 1; digits < 400; ++digits) {
      const std::string text = std::to_string(digits) + 'e' + std::to_string(power);
      add_around(static_cast<Float>(std::stod(text)));
    }
  }
  for (Bits bits = 0; bits < 1000; ++bits) values.push_back(std::bit_cast<Float>(bits));
  return values;
}

// Integers of every length and both signs, made from a hash so that they are the same in each run.
constexpr const char* random_integers = R"(
  create temp table seeds as
  select hashint8extended(i, 1) >> (i % 64)::int4 as a, hashint8extended(i, 2) >> (i % 61)::int4 as b,
         hashint8extended(i, 3) >> (i % 59)::int4 as c
  from generate_series(1::int8, 100000) i)";

constexpr const char* random_times = R"(
  create temp table times as
  select day, stamp, stamp at time zone 'UTC' as instant, stamp::time as clock,
         stamp::time(2) as coarse, stamp::timestamp(0) as whole,
         (stamp::time || '+00')::timetz at time zone (c % 57600 / step * step * interval '1 s') as zoned,
         make_interval(months => (a % 2147483648)::int4, days => (b % 2147483648)::int4)
           + c / 2 / step * interval '1 us' as span
  from seeds, lateral (select
    date '2000-01-01' + (case when a < 0 then a % 2451545 else a % 2145031948 end)::int4 as day,
    date '2000-01-01' + (case when b < 0 then b % 2451545 else b % 106751982 end)::int4
      + abs(c % 86400000000) * interval '1 us' as stamp,
    (array[1, 60, 3600, 1000000])[abs(a % 4) + 1] as step) made)";

// Whether the value travelled in binary: the server never sent its text.
bool is_rendered(const std::string& setup, const std::string& value) {
  proxy relay{shared_server()};
  connection db{relay.conninfo()};
  db.execute("set timezone = 'UTC'");
  db.execute(setup);
  const query statement{"select " + value};
  const format_options bare{file_format::csv};
  const std::string text = exported(db, statement, {bare, wire_mode::copy});
  relay.take_recording();
  CHECK(exported(db, statement, {bare}) == text);
  // A row of one field ends with the field's length and its bytes.
  const std::string row_end = std::string{"\0\1\0\0\0", 5} + static_cast<char>(text.size() - 1) +
                              text.substr(0, text.size() - 1);
  return relay.take_recording().find(row_end) == std::string::npos;
}

}  // namespace

TEST_CASE("rendered floats equal COPY", "[export][render]") {
  connection db{shared_server().conninfo()};
  db.execute({"create temp table singles as select unnest($1::float4[])",
              trying_floats<float, std::uint32_t>(1'000'000)});
  db.execute({"create temp table doubles as select unnest($1::float8[])",
              trying_floats<double, std::uint64_t>(1'000'000)});
  check_equals_copy(db, "table singles");
  check_equals_copy(db, "table doubles");

  db.execute(random_integers);
  check_equals_copy(db,
                    "select a::float8, a::float4, a / 1e6::float8, b / 1024::float8, "
                    "(c / 8::float8)::float4, a / (abs(b::float8) + 1) from seeds");
  for (const char* digits : {"-15", "0", "2", "3"}) {
    db.execute({"select set_config('extra_float_digits', $1, false)", digits});
    check_equals_copy(db, "select a / 7::float8, (b / 7::float8)::float4 from seeds limit 5000");
    check_equals_copy(db, "table edge.floats");
  }
}

TEST_CASE("integers, booleans and uuids equal COPY", "[export][render]") {
  connection db{shared_server().conninfo()};
  db.execute(random_integers);
  check_equals_copy(db,
                    "select a, (b % 2147483648)::int4, (c % 32768)::int2, (a & 4294967295)::oid, "
                    "a < b, md5(c::text)::uuid from seeds");
  check_equals_copy(db,
                    "select (sign * 10::numeric ^ power + step)::int8 from generate_series(0, 18) "
                    "power, generate_series(-1, 1) step, generate_series(-1, 1) sign");
  check_equals_copy(db, "table edge.ints");
}

TEST_CASE("rendered dates, times and intervals equal COPY", "[export][render]") {
  connection db{shared_server().conninfo()};
  db.execute("set timezone = 'UTC'");
  db.execute(random_integers);
  db.execute(random_times);
  check_equals_copy(db, "table times");
  check_equals_copy(db, "select date '0201-01-01 BC' + day from generate_series(0, 147000) day");
  check_equals_copy(db,
                    "select '294276-12-31 23:59:59.9'::timestamp::timestamp(0), "
                    "'4714-11-24 BC'::date, '4714-11-24 00:00+00 BC'::timestamptz, "
                    "timetz '12:00+00' at time zone interval '-100:00:01'");
  // Infinite from PostgreSQL 17 on.
  if (server_version() >= 17) {
    check_equals_copy(db, "select interval 'infinity', interval '-infinity'");
  } else if (server_version() >= 15) {
    check_equals_copy(db, "select interval '2147483647 mon 2147483647 day 9223372036854775807 us'");
  }

  for (const char* setting :
       {"timezone = 'Etc/GMT'", "time zone 0", "timezone = 'Europe/Amsterdam'",
        "timezone = 'UTC+3'", "timezone = 'Africa/Abidjan'", "datestyle = 'ISO, DMY'",
        "datestyle = 'German'", "datestyle = 'SQL'", "datestyle = 'Postgres'",
        "intervalstyle = 'iso_8601'", "intervalstyle = 'sql_standard'",
        "intervalstyle = 'postgres_verbose'"}) {
    INFO(setting);
    db.execute("begin");
    db.execute(std::string{"set local "} + setting);
    check_equals_copy(db, "table times limit 3000");
    check_equals_copy(db, "table edge.times");
    db.execute("rollback");
  }
}

TEST_CASE("rendered addresses equal COPY", "[export][render]") {
  connection db{shared_server().conninfo()};
  // Every pattern of zero, one, all ones and other groups that decides how IPv6 is shortened.
  check_equals_copy(db, R"(
    select six, six::cidr, set_masklen(six, i % 129), set_masklen(six::cidr, i % 129),
           four, four::cidr, set_masklen(four, i % 33), set_masklen(four::cidr, i % 33),
           left(md5(i::text), 12)::macaddr, left(md5(i::text), 16)::macaddr8
    from generate_series(0, 65535) i, lateral (select
      inet '0.0.0.0' + (hashint4(i)::int8 + 2147483648 >> i % 32) as four,
      string_agg((array['0', '1', 'ffff', left(md5((i + place)::text), 1 + (i + place) % 4)])
                 [(i >> 2 * place & 3) + 1], ':')::inet as six
      from generate_series(0, 7) place) made)");
}

TEST_CASE("a rendered bytea equals COPY at every length", "[export][render]") {
  connection db{shared_server().conninfo()};
  db.execute(R"(create temp table blobs as
    select substr(decode(repeat(md5(size::text), size / 16 + 1), 'hex'), 1, size) as a, null::bytea b
    from (select generate_series(0, 300) union all values (4097), (65500), (70000), (400001))
      sizes (size))");
  constexpr file_format csv = file_format::csv;
  for (const char* encoding : {"UTF8", "SJIS"}) {
    db.execute({"select set_config('client_encoding', $1, false)", encoding});
    for (const format_options& format : std::vector<format_options>{
             {},
             {.delimiter = 'X', .null = "\\x"},
             {.format = csv, .escape = '\\'},
             {.format = csv, .delimiter = 'a'},
             {.format = csv, .quote = '\\'},
             {.format = csv, .null = "\\x"},
             {.format = csv, .force_quote = {"a"}},
             {.format = csv, .force_quote_all = true},
         }) {
      for (const char* sql : {"select a from blobs", "select a, b, a as c from blobs"}) {
        CHECK(first_difference(exported(db, sql, {format}),
                               exported(db, sql, {format, wire_mode::copy})) == "");
      }
    }
  }
  CHECK_THROWS_AS(exported(db, "select set_config('bytea_output', 'escape', true), 'a'::bytea", {}),
                  error);
}

TEST_CASE("values travel in binary only where that is faster and provable", "[export][render]") {
  for (const char* value :
       {"12::int8", "12::oid", "1.5::float4", "1.5::float8", "md5('')::uuid", "date '2024-02-29'",
        "time '12:00'", "timetz '12:00+01'", "timestamp '2024-02-29'", "timestamptz '2024-02-29'",
        "inet '::1'", "cidr '10/8'", "macaddr '0123456789ab'", "macaddr8 '0123456789ab'",
        "'a'::bytea"}) {
    INFO(value);
    CHECK(is_rendered("set datestyle = 'ISO'", value));
  }
  CHECK(is_rendered("set datestyle = 'ISO'", "interval '1 day'") == (server_version() >= 15));
  for (const char* value : {"true", "12::int2", "12", "1.5::numeric"}) {
    CHECK_FALSE(is_rendered("set datestyle = 'ISO'", value));
  }
  CHECK_FALSE(is_rendered("set bytea_output = 'escape'", "'a'::bytea"));
  CHECK_FALSE(is_rendered("set extra_float_digits = 0", "1.5::float8"));
  CHECK_FALSE(is_rendered("set datestyle = 'German'", "date '2024-02-29'"));
  CHECK_FALSE(is_rendered("set timezone = 'Europe/London'", "timestamptz '2024-02-29'"));
  CHECK_FALSE(is_rendered("set intervalstyle = 'iso_8601'", "interval '1 day'"));
}

}  // namespace pgflume::test
