#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <pgflume/pgflume.hpp>

#include "integration/typed/both_formats.hpp"
#include "integration/typed/routes.hpp"
#include "support/server_version.hpp"

namespace pgflume::test {
namespace {

template <class T>
void check_integers(connection& db, std::mt19937_64& random, const std::string& sql_type) {
  std::vector<T> values{0, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
  while (values.size() < 25) values.push_back(static_cast<T>(random() >> random() % 64));
  for (const T value : values) {
    check_both_formats(db, {"select $1", decimal{value}}, value);
    if (!std::in_range<std::int64_t>(value)) {
      CHECK(mentions(thrown_by<value_error>([&] { db.execute({"select $1", value}); }), "decimal"));
      continue;
    }
    check_both_formats(db, {"select $1", value}, value);
    check_both_formats(db, {"select $1::numeric(30, 3)", value}, value);
    check_both_formats(db, {"select $1 || ' ' || pg_typeof($1)", value},
                       std::to_string(value) + ' ' + sql_type);
  }
}

template <class T, class Bits>
void check_floats(connection& db, std::mt19937_64& random, const std::string& sql_type) {
  using limits = std::numeric_limits<T>;
  std::vector<T> values{
      0, -T{0}, limits::max(), limits::denorm_min(), limits::infinity(), -limits::infinity()};
  while (values.size() < 100) values.push_back(std::bit_cast<T>(static_cast<Bits>(random())));
  for (const T value : values) {
    if (std::isnan(value)) continue;
    std::string text;
    codec<T>::to_text(value, text);
    for (const wire_format format : {wire_format::text, wire_format::binary}) {
      for (const query& echo : {query{"select $1", value}, query{"select $1::" + sql_type, text}}) {
        CHECK(std::bit_cast<Bits>(value_in<T>(format, db, echo)) == std::bit_cast<Bits>(value));
        CHECK(value_in<double>(format, db, echo) == value);
      }
    }
  }
  CHECK(std::isnan(value_in<T>(wire_format::text, db, {"select $1", limits::quiet_NaN()})));
  CHECK(std::isnan(db.fetch_value<T>("select 'NaN'::" + sql_type)));
}

TEST_CASE("random scalars go to the server and back", "[scalars]") {
  connection db{direct_or_pooled()};
  std::mt19937_64 random{20240607};
  check_integers<std::int8_t>(db, random, "smallint");
  check_integers<std::uint8_t>(db, random, "smallint");
  check_integers<std::int16_t>(db, random, "smallint");
  check_integers<std::uint16_t>(db, random, "integer");
  check_integers<std::int32_t>(db, random, "integer");
  check_integers<std::uint32_t>(db, random, "bigint");
  check_integers<std::int64_t>(db, random, "bigint");
  check_integers<std::uint64_t>(db, random, "bigint");
  check_floats<float, std::uint32_t>(db, random, "float4");
  check_floats<double, std::uint64_t>(db, random, "float8");
  for (const bool value : {false, true}) {
    check_both_formats(db, {"select not $1", value}, !value);
  }
}

TEST_CASE("numbers are exact or refused", "[scalars]") {
  connection db{direct_or_pooled()};
  check_both_formats<std::int64_t>(db, "select -7::int2", -7);
  check_both_formats<std::int16_t>(db, "select -7::int8", -7);
  check_both_formats<std::uint32_t>(db, "select 4294967295::oid", 4294967295);
  check_both_formats<std::int64_t>(db, "select 1e16", 10000000000000000);
  check_both_formats<double>(db, "select 1::int8 << 60", 0x1p60);
  check_both_formats<float>(db, "select 0", 0);

  check_refused<std::int16_t>(db, "select 32768", "32768 is out of the range -32768 to 32767");
  check_refused<std::uint64_t>(db, "select -1::int8", "-1 is out of the range 0 to");
  check_refused<std::int32_t>(db, "select 4294967295::oid", "out of the range");
  check_refused<std::int64_t>(db, "select -9223372036854775809", "out of the range");
  check_refused<std::uint64_t>(db, "select 18446744073709551616", "out of the range");
  check_refused<int>(db, "select 10000.00000001", "has a fraction");
  check_refused<int>(db, "select 0.00000001", "has a fraction");
  check_refused<int>(db, "select 'NaN'::numeric", "NaN or infinite");
  if (server_version() >= 14) {
    check_refused<int>(db, "select '-Infinity'::numeric", "NaN or infinite");
  }
  check_refused<int>(db, "select null::int", "NULL, which takes a std::optional");
  check_refused<float>(db, "select 16777217", "16777217 would be rounded");
  check_refused<double>(db, "select 9007199254740993", "would be rounded");
  check_refused<float, type_error>(db, "select 1::float8", "as float: cast");
  check_refused<double, type_error>(db, "select 0.1", "(numeric) as double: cast");
  check_refused<int, type_error>(db, "select 1::float4", "cast");
  check_refused<bool, type_error>(db, "select 1", "(integer) as bool");
}

TEST_CASE("typed floats ignore extra_float_digits", "[scalars]") {
  connection db{direct_or_pooled()};
  db.execute("begin");
  db.execute("set local extra_float_digits = 0");
  const query sum{"select $1 + $2", 0.1, 0.2};
  CHECK(db.fetch_value<std::string>(sum) == "0.3");
  CHECK(db.fetch_value<double>(sum) == 0.1 + 0.2);
  CHECK(db.fetch_value<std::vector<double>>({"select array[$1]", 0.1 + 0.2}).at(0) == 0.1 + 0.2);
  db.execute("rollback");
}

TEST_CASE("a string reads any type's text, and never other bytes", "[scalars]") {
  connection db{direct_or_pooled()};
  check_both_formats<std::string>(db, "select '[1,2]'::jsonb", "[1, 2]");
  check_both_formats<std::string>(db, "select 'a'::char(2)", "a ");
  check_both_formats<std::optional<std::string>>(db, "select ''", "");
  check_both_formats<std::optional<std::string>>(db, "select null", std::nullopt);
  CHECK(db.fetch_value<std::string>("select '=r/postgres'::aclitem") == "=r/postgres");
  CHECK(mentions(
      thrown_by<type_error>([&] { value_in<std::string>(wire_format::binary, db, "select 1"); }),
      "as std::string from the binary format"));
}

TEST_CASE("strings and NULLs as parameters", "[scalars]") {
  connection db{direct_or_pooled()};
  const char buffer[8] = "b";
  const char* const missing = nullptr;
  query all{"select array[$1, $2, $3, $4, $5, $6, $7]::text[]::text || $8 + 1", "'a", buffer};
  all.bind(std::string_view{"cd", 1}).bind(missing).bind(nullptr).bind(std::nullopt);
  all.bind(std::optional<const char*>{"e"});
  CHECK(mentions(thrown_by<value_error>([&] {
                   all.bind(std::string{"a\0b", 3});
                 }),
                 "parameter $8: SQL text cannot hold a NUL byte"));
  all.bind("41");
  CHECK(db.fetch_value<std::string>(all) == "{'a,b,c,NULL,NULL,NULL,e}42");
  CHECK(db.fetch_value<bool>(
      {"select $1 is null and pg_typeof($1) = 'int8'::regtype", std::optional<std::int64_t>{}}));
}

TEST_CASE("a prepared statement never gets the bytes of another type", "[scalars]") {
  connection db{shared_server().conninfo()};
  const auto statement = db.prepare("select $1::float8, $2::numeric, $3::float8, $4::int8[]::text");
  const auto values = db.fetch_one<double, int, double, std::string>(
      statement(std::int64_t{7}, std::int64_t{8}, 0.1F, std::vector{1, 2}));
  CHECK((values == std::tuple{7.0, 8, double{0.1F}, "{1,2}"}));
}

TEST_CASE("a prepared statement converts only what keeps its value", "[scalars]") {
  using namespace std::chrono;
  connection db{shared_server().conninfo()};
  db.execute_script("set timezone = 'Asia/Tokyo'; create domain pg_temp.small as int2");
  const auto as = [&](const std::string& type, const auto& value) {
    return db.fetch_value<std::string>(db.prepare("select $1::" + type)(value));
  };
  const sys_days day = 2024y / 1 / 2;
  const sys_seconds late = day + 23h;
  CHECK(as("timestamp", day) == "2024-01-02 00:00:00");
  CHECK(as("timestamptz::timestamp", late) == "2024-01-03 08:00:00");
  CHECK(as("text", 7) == "7");
  CHECK(as("pg_temp.small", 7) == "7");
  CHECK(as("numeric[]", std::vector{1, 2}) == "{1,2}");
  CHECK(as("date[]", std::vector<std::string>{"2024-01-02"}) == "{2024-01-02}");
  CHECK(mentions(thrown_by<type_error>([&] { as("date", late); }),
                 "it is timestamp with time zone, and the prepared statement takes date: cast $1"));
  CHECK_THROWS_AS(as("timestamp", late), type_error);
  CHECK_THROWS_AS(as("timestamp[]", std::vector{late}), type_error);
  CHECK_THROWS_AS(as("interval", 7), type_error);
  CHECK_THROWS_AS(as("bytea", std::vector<std::uint8_t>{1, 2}), type_error);
  CHECK_THROWS_AS(as("bytea", std::vector<std::string>{"a"}), type_error);
}

TEST_CASE("a zero or a null pointer is never taken for text", "[scalars]") {
  CHECK(decimal{0}.to_string() == "0");
  CHECK_THROWS_AS(query{static_cast<const char*>(nullptr)}, usage_error);
}

TEST_CASE("json compares by its text", "[scalars]") {
  connection db{shared_server().conninfo()};
  check_both_formats(db, {"select $1::jsonb", json{"[1,2]"}}, json{"[1, 2]"});
  CHECK((json{"[1,2]"} != json{"[1, 2]"}));
}

}  // namespace
}  // namespace pgflume::test
