#include <algorithm>
#include <unordered_set>

#include "integration/typed/server_values.hpp"
#include "support/allocations.hpp"

namespace pgflume::test {
namespace {

TEST_CASE("built-in types are known as the server knows them", "[values]") {
  connection db{shared_server().conninfo()};
  const auto types = db.fetch<oid, std::string, oid>(
      "select t.oid, format_type(t.oid, null), coalesce(e.oid, 0) from pg_type t "
      "left join pg_type e on e.typarray = t.oid where t.oid < 10000");
  REQUIRE(types.size() > 150);
  for (const auto& [type, name, element] : types) {
    CHECK(detail::sql_type_name(type) == name);
    CHECK(detail::oids::element_of(type) == element);
    if (element != 0) CHECK(detail::oids::array_of(element) == type);
  }
  CHECK(detail::sql_type_name(20000) == "type with OID 20000");
}

TEST_CASE("bytea goes to the server and back", "[values]") {
  connection db = seeded_session();
  for (const char* output : {"hex", "escape"}) {
    set_local(db, "bytea_output", output);
    check_round_trips<bytes>(db, "bytea", R"(
        select d from edge.texts union all select '\x5c78' union all
        select substr(decode(md5(random()::text), 'hex'), i % 18) from generate_series(1, 200) i)");
  }
  const bytes sent{std::byte{0}, std::byte{255}};
  CHECK(db.fetch_value<std::string>({"select encode($1, 'hex')", bytes_view{sent}}) == "00ff");
  bytes seen;
  const query echo{"select $1", sent};
  const auto keep = [&](bytes_view view) { seen.assign(view.begin(), view.end()); };
  db.for_each(echo, keep);
  CHECK(seen == sent);
  CHECK_THROWS_AS(db.for_each(echo.with_result_formats({wire_format::text}), keep), value_error);
}

TEST_CASE("uuid goes to the server and back, and sorts as there", "[values]") {
  connection db = seeded_session();
  const std::string source =
      "select a from edge.others union all "
      "select md5(random()::text)::uuid from generate_series(1, 100)";
  check_round_trips<uuid>(db, "uuid", source);
  const auto sorted = db.fetch<uuid>(source + " order by 1");
  CHECK(std::ranges::is_sorted(sorted));
  CHECK(std::unordered_set<uuid>(sorted.begin(), sorted.end()).size() == sorted.size());
  CHECK(sorted.back().to_string() == "ffffffff-ffff-ffff-ffff-ffffffffffff");
}

TEST_CASE("json suits json and jsonb", "[values]") {
  connection db = seeded_session();
  for (const char* type : {"json", "jsonb"}) {
    check_round_trips<json>(db, type, R"(
        select b::text from edge.others union all select c::text from edge.others union all
        select json_build_array(random(), chr(i))::text from generate_series(1, 127) i)");
  }
  CHECK(db.fetch_value<bool>({"select '[1, 2]'::jsonb @> $1", json_view{"[2]"}}));
  std::string seen;
  db.for_each("select '[1]'::jsonb", [&](json_view value) { seen = value.text(); });
  CHECK(seen == "[1]");
}

TEST_CASE("numeric goes to the server and back, digit for digit", "[values]") {
  connection db = seeded_session();
  const std::string source = R"(
      select a from edge.numerics union all select b from edge.numerics union all
      select unnest('{9223372036854775807, 9223372036854775808, -9223372036854775808, 0.0000,
                      -9223372036854775809, -0.9223372036854775808, 1e-16383, 9e131071, 1e-30,
                      0.000012345678901234567890123, 99999999, 100000000}'::numeric[]) union all
      select (case when random() < 0.3 then '-0' else '0' end ||
              left(digits, (random() ^ 3 * 25)::int) || '.' || repeat('0', (random() ^ 6 * 12)::int) ||
              right(digits, (random() ^ 3 * 25)::int))::numeric
      from (select translate(md5(random()::text), 'abcdef', '000099') digits
            from generate_series(1, 600)) d)";
  check_round_trips<decimal>(db, "numeric", source);
  for (const auto& [value, text] : db.fetch<decimal, std::string>("select v, v from (" + source +
                                                                  ") t (v) where v is not null")) {
    REQUIRE(value.to_string() == text);
  }
}

TEST_CASE("decimal reads integers and domains", "[values]") {
  connection db = seeded_session();
  db.execute("create domain price as numeric(6, 2)");
  for (const wire_format format : {wire_format::text, wire_format::binary}) {
    CHECK(selected<decimal>(db, "(-32768)::int2", format).to_units(1) == -327680);
    CHECK(selected<decimal>(db, "7::edge.positive", format).to_string() == "7");
    CHECK(selected<decimal>(db, "min(c) from edge.ints", format).to_units(0) == INT64_MIN);
    CHECK(selected<decimal>(db, "1.5::price", format).to_string() == "1.50");
    CHECK_THROWS_AS(selected<decimal>(db, "1.5::float8", format), type_error);
  }
  CHECK(db.fetch_value<std::string>({"select $1::price", decimal{"2"}}) == "2.00");
  db.execute("rollback");
}

TEST_CASE("a decimal that fits 64 bits allocates nothing", "[values]") {
  std::string binary;
  codec<decimal>::to_binary(decimal::from_units(INT64_MIN, 30), binary);
  const std::size_t before = allocations();
  const decimal from_text = codec<decimal>::from_text("-0.000000000009223372036854775808");
  const decimal from_binary = codec<decimal>::from_binary(binary, codec<decimal>::type_oid);
  const std::size_t after = allocations();
  CHECK(after == before);
  CHECK(from_text == from_binary);
}

}  // namespace
}  // namespace pgflume::test
