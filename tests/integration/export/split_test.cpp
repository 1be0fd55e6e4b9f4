// Queries, views and tables that are read by ranges of a column's values.

#include <filesystem>

#include "integration/export/parallel.hpp"
#include "support/files.hpp"

namespace pgflume::test {
namespace {

table_selection split_query(const std::string& sql, const std::string& column) {
  return {.name = "", .split_by = column, .sql = sql};
}

}  // namespace

TEST_CASE_METHOD(parallel_fixture, "Ranges of any number, date or time hold each row once",
                 "[split]") {
  const auto [type, ordinary, extreme] = GENERATE(table<std::string, std::string, std::string>({
      {"int2", "i - 30", "-32768,32767"},
      {"int8", "i * 1000003", "-9223372036854775808,9223372036854775807"},
      {"float4", "i / 7.0", "NaN,Infinity,-Infinity,-0,3.4e38,1e-45"},
      {"float8", "i / 7.0", "NaN,Infinity,-Infinity,1.7e308,-1.7e308,5e-324"},
      {"numeric", "i / 7.0", "NaN,1e400,-1e400,1e-400"},
      {"date", "date '2020-01-01' + i", "infinity,-infinity,4714-11-24 BC,5874897-12-31"},
      {"timestamp", "timestamp '2020-01-01' + i * interval '1 ms'",
       "infinity,-infinity,4714-11-24 BC,294276-12-31 23:59:59.999999"},
      {"timestamptz", "timestamptz '2020-03-29 00:00Z' + i * interval '2 min'",
       "infinity,-infinity,294276-12-30"},
      {"time", "time '10:00' + i * interval '1 min'", "00:00,24:00"},
      {"timetz", "timetz '10:00+03' + i * interval '1 min'", "00:00+15,24:00-15"},
  }));
  const bool has_extremes = GENERATE(false, true);
  CAPTURE(type, has_extremes);
  admin.execute_script(
      "create table line as select (" + ordinary + ")::" + type +
      " as \"A key\" from generate_series(1, 60) i; insert into line values (null), (null);"
      "create view seen as table line");
  if (has_extremes)
    admin.execute("insert into line select unnest('{" + extreme + "}'::" + type + "[])");
  const std::string all = copy("table line");
  CHECK(same_rows(run({.name = "seen", .split_by = "A key"}), all));
  CHECK(warnings.empty());

  connection holding{conninfo};
  const snapshot_holder holder{holding, {"line"}};
  options.each.snapshot = holder.id();
  std::string shares;
  for (std::uint32_t number = 1; number <= 3; ++number) {
    admin.execute(
        "delete from line where ctid = (select ctid from line order by \"A key\" limit 1)");
    options.part = {number, 3};
    options.jobs = number;
    shares += run(split_query("table line; -- all", "A key"));
    if (!has_extremes) CHECK((stats.rows >= 18 && stats.rows <= 24));
  }
  CHECK(same_rows(shares, all));
}

TEST_CASE_METHOD(parallel_fixture, "A split query may have few values, or none", "[split]") {
  options.each.wire = GENERATE(wire_mode::automatic, wire_mode::copy);
  for (const char* sql :
       {"select id from item where false", "select null::date as id from item limit 3",
        "select 7 as id, name, name from item", "select id % 2 as id from item",
        "select 'NaN'::float8 as id", "select row_number() over () as id, name from item",
        "select id from item where random() < 2"}) {
    CHECK(same_rows(run(split_query(sql, "id")), copy(sql)));
  }
}

TEST_CASE_METHOD(parallel_fixture, "A split query is read by several connections", "[split]") {
  table_selection counted =
      split_query("select id, repeat(name, 20) from item where id > $1", "id");
  counted.parameters = {"10"};
  meanwhile = [&] {
    await(
        "select count(*) = 3 from pg_stat_activity where query like '%true and%\"id\" %' "
        "and application_name in ('leader', 'worker')");
  };
  CHECK(same_rows(run(counted), copy("select id, repeat(name, 20) from item where id > 10")));
}

TEST_CASE_METHOD(parallel_fixture, "What ranges would get wrong is refused", "[split]") {
  const auto refusal = [&](const std::string& sql, const std::string& column) {
    return thrown_by<error>([&] { run(split_query(sql, column)); });
  };
  admin.execute("create sequence counter");
  CHECK(mentions(refusal("table item", "name"), "numbers, dates or times"));
  CHECK(mentions(refusal("table item", "ID"), "does not exist"));
  CHECK(mentions(refusal("delete from item returning id", "id"), "writes nothing"));
  CHECK(mentions(refusal("with d as (delete from item returning id) table d", "id"),
                 "writes nothing"));
  CHECK(mentions(refusal("select id, nextval('counter') from item", "id"), "read-only"));
  for (const char* sql :
       {"select random() as id from item", "select (random() * 2)::int as id from item",
        "select id % 7 as id from item order by random() limit 1000"}) {
    CHECK(mentions(refusal(sql, "id"), "each time"));
  }

  // Shares that find other extents would overlap.
  connection holding{conninfo};
  const snapshot_holder holder{holding, {"item"}};
  options.each.snapshot = holder.id();
  const temp_directory directory;
  const auto share = [&](std::uint32_t number) {
    options.part = {number, 2};
    export_tables(connect(), {split_query("select id + pg_backend_pid() as id from item", "id")},
                  directory.path(), compression::none, options);
  };
  share(1);
  CHECK_THROWS_AS(share(2), usage_error);
}

}  // namespace pgflume::test
