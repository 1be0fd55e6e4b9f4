#include <chrono>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <pgflume/pgflume.hpp>
#include <pgflume/structs.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/eventually.hpp"
#include "support/pgbouncer.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

using namespace std::chrono_literals;
using std::int64_t;
using std::optional;
using std::string_view;

struct load_fixture {
  load_fixture() {
    db.execute_script(
        "drop schema if exists loads cascade; create schema loads; set search_path = loads, edge;"
        "create table item (id bigint primary key, name text)");
  }

  static std::string contents(const std::string& table) {
    return shared_server().copy_out("select t::text from " + table + " t order by 1");
  }
  bool last_copy_was_binary() {
    return other.fetch_value<bool>(
        {"select query like 'copy%(format binary)' from pg_stat_activity where pid = $1", pid});
  }
  void check_untouched() {
    CHECK(db.state() == connection_state::idle);
    CHECK(db.fetch_value<int>("select count(*) from loads.item") == 0);
  }

  connection db{shared_server().conninfo()};
  connection other{shared_server().conninfo()};
  int pid = db.fetch_value<int>("select pg_backend_pid()");
};

struct item_row {
  int64_t id;
  optional<std::string> name;
};

TEST_CASE_METHOD(load_fixture, "a load stores what an insert does, in both formats", "[copy_in]") {
  using instant = std::chrono::sys_time<std::chrono::microseconds>;
  using row = std::tuple<int, int64_t, float, optional<double>, decimal, instant, std::string,
                         std::vector<optional<int>>, json, string_view, bytes, std::string>;
  const bool binary = GENERATE(true, false);
  db.execute_script(
      std::string{
          "create table \"Odd \"\"t\" (a int8, b positive, c float8, d float8, e numeric, f "
          "timestamptz, g text, h int4[], i jsonb, j mood, k bytea, l "} +
      (binary ? "varchar" : "inet") +
      ", m int8 generated always as (a + 1) stored);"
      "create table inserted (like \"Odd \"\"t\" including generated)");

  std::mt19937_64 random{6};
  std::vector<row> rows;
  for (int n = 0; n < 2000; ++n) {
    std::string text;
    for (auto left = random() % 9; left > 0; --left) text += "\\.N\t\n\r a\""[random() % 9];
    rows.emplace_back(static_cast<int>(random()), 1 + random() % 2000000000,
                      static_cast<float>(random()) / 7,
                      n % 3 == 0 ? std::nullopt : optional{std::bit_cast<double>(random())},
                      decimal::from_units(static_cast<int64_t>(random()), n % 20),
                      instant{std::chrono::microseconds{static_cast<int64_t>(random()) / 100}},
                      text, std::vector<optional<int>>{n, std::nullopt},
                      json{R"({"a":)"
                           "\n"
                           R"( "\\"})"},
                      n % 2 == 0 ? "tab\there" : "ok", bytes(n % 4, std::byte(n)), "10.0.0.1");
  }
  auto load = db.copy_in<row>(R"("Odd ""t")");
  for (const row& each : rows) load.write(each);
  const summary done = load.finish();
  CHECK(done.rows == rows.size());
  CHECK(done.command == "COPY");
  CHECK(last_copy_was_binary() == binary);

  db.execute_many("insert into inserted values ($1,$2,$3,$4,$5,$6,$7,$8,$9,$10,$11,$12)", rows);
  CHECK(contents(R"(loads."Odd ""t")") == contents("loads.inserted"));
  CHECK_THROWS_AS(load.write(rows[0]), usage_error);
}

TEST_CASE_METHOD(load_fixture, "a load's types are checked before its first row", "[copy_in]") {
  db.execute("create table kinds (at timestamp, ratio real)");
  const auto mismatch = thrown_by<type_error>([&] { db.copy_in<bool>("item", {"id"}); });
  CHECK(mentions(mismatch, R"("id" of loads.item is bigint, and cannot be loaded from boolean)"));
  CHECK_THROWS_AS(db.copy_in<double>("kinds", {"ratio"}), type_error);
  CHECK_THROWS_AS(db.copy_in<std::chrono::sys_seconds>("kinds", {"at"}), type_error);
  CHECK_THROWS_AS(db.copy_in<int64_t>("item"), type_error);
  CHECK_THROWS_AS(db.copy_in<int64_t>("item", {"ID"}), usage_error);
  CHECK_THROWS_AS(db.copy_in<int64_t>("item; drop table item"), server_error);
  check_untouched();
}

TEST_CASE_METHOD(load_fixture, "a table that changes as a load starts is not misread",
                 "[copy_in]") {
  const bool dropped = GENERATE(false, true);
  other.execute_script(dropped ? "begin; drop table loads.item"
                               : "begin; alter table loads.item alter id type float8");
  std::jthread committer{[&] {
    eventually(
        [&] { return other.fetch_value<bool>("select not bool_and(granted) from pg_locks"); });
    other.execute("commit");
  }};
  const auto refusal = thrown_by<error>([&] { db.copy_in<int64_t>("item", {"id"}); });
  CHECK(mentions(refusal, dropped ? "does not exist" : "were altered"));
  CHECK(db.fetch_value<int>("select 1") == 1);
}

TEST_CASE_METHOD(load_fixture, "a value that does not fit leaves its row out", "[copy_in]") {
  db.execute("create table small (name text, n int2)");
  auto load = db.copy_in<string_view, int>("small");
  load.write("first", 1);
  CHECK(mentions(thrown_by<value_error>([&] { load.write("second", 40000); }),
                 R"(row 2, column "n")"));
  CHECK_THROWS_AS(load.write("third", int64_t{1} << 32), value_error);
  load.write("last", -32768);
  load.finish();
  CHECK(contents("loads.small") == "(first,1)\n(last,-32768)\n");
}

TEST_CASE_METHOD(load_fixture, "an unfinished load loads nothing", "[copy_in]") {
  const auto abandon = [&] {
    auto load = db.copy_in<item_row>("item");
    for (int id = 0; id < 20000; ++id) load.write(item_row{id, "bolt"});
    CHECK_THROWS_AS(db.execute("select 1"), usage_error);
  };
  SECTION("dropped") { abandon(); }
  SECTION("dropped in a transaction") {
    transaction work{db};
    abandon();
    CHECK_THROWS_AS(work.commit(), rolled_back_error);
  }
  SECTION("cancelled") {
    auto load = db.copy_in<item_row>("item");
    load.write(item_row{1, {}});
    db.cancel();
    CHECK_THROWS_AS(load.finish(), cancelled_error);
  }
  SECTION("timed out behind a lock") {
    other.execute_script("begin; insert into loads.item values (1)");
    auto load = db.copy_in<item_row>("item", {}, {.timeout = 200ms});
    load.write(item_row{1, {}});
    CHECK_THROWS_AS(load.finish(), timeout_error);
  }
  check_untouched();
}

TEST_CASE_METHOD(load_fixture, "the server's refusal of a row ends a long load", "[copy_in]") {
  const pgbouncer pooler{shared_server(), 1};
  for (const std::string& way :
       {shared_server().conninfo(), shared_server().conninfo(route::tls), pooler.conninfo()}) {
    db = connection{way};
    auto load = db.copy_in<int64_t, string_view>("loads.item");
    load.write(0, "twin");
    int64_t id = 0;
    const auto refusal = thrown_by<server_error>([&] {
      for (;; ++id) load.write(id, "bolt");
    });
    CHECK(id < 5'000'000);
    CHECK(refusal.sqlstate() == "23505");
    CHECK(refusal.fields().context.ends_with("line 2"));
    CHECK_THROWS_AS(load.finish(), server_error);
    check_untouched();
  }
}

TEST_CASE_METHOD(load_fixture, "a warm load allocates nothing", "[copy_in]") {
  auto load = db.copy_in<int64_t, optional<string_view>>("item", {"id", "name"});
  int id = 0;
  while (id < 10000) load.write(++id, "bolt");
  const std::size_t before = allocations();
  while (id < 50000) load.write(++id, nullptr);
  CHECK(allocations() - before < 3);
  CHECK(load.finish().rows == 50000);
}

TEST_CASE_METHOD(load_fixture, "row views load as they were read", "[copy_in]") {
  const auto copy = [&](const query& source, const std::string& table) {
    auto rows = other.stream(source);
    auto load = db.copy_in(table, rows.columns());
    for (const row_view row : rows) load.write(row);
    load.finish();
  };
  const auto binary = [](const query& source) {
    return source.with_result_formats({wire_format::binary});
  };
  for (const std::string table :
       {"ints", "floats", "numerics", "times", "texts", "lone", "others"}) {
    db.execute("create table loads." + table + " (like edge." + table + ")");
    const std::string all = "select * from edge." + table;
    copy(all, table);
    CHECK(contents("loads." + table) == contents("edge." + table));
    if (table == "others") continue;
    db.execute("truncate loads." + table);
    copy(binary(all), table);
    CHECK(contents("loads." + table) == contents("edge." + table));
  }

  const std::vector mixed{wire_format::binary, wire_format::text, wire_format::text};
  copy(query{"select a, c, f from edge.others"}.with_result_formats(mixed), "others");
  CHECK(db.fetch_value<int>("select count(distinct (a, c, f)) from others") == 2);
  CHECK_THROWS_AS(
      copy(query{"select a, c, h from edge.others"}.with_result_formats(mixed), "others"),
      type_error);
  CHECK_THROWS_AS(copy(binary("select f from edge.others"), "others"), type_error);
  CHECK_THROWS_AS(copy(binary("select 7::int8 as a"), "numerics"), type_error);
  {
    auto load = db.copy_in("item", other.fetch("select 1::int8 as id").columns());
    const result unlike = other.fetch(binary("select 1::int8 as id"));
    CHECK_THROWS_AS(load.write(unlike[0]), type_error);
  }
  other.execute("set datestyle = 'SQL, DMY'");
  CHECK(mentions(thrown_by<type_error>([&] { copy("select a from edge.times", "times"); }),
                 "DateStyle"));
  other.execute("set client_encoding = LATIN1");
  CHECK(
      mentions(thrown_by<type_error>([&] { copy("select a from edge.lone", "lone"); }), "LATIN1"));
}

}  // namespace
}  // namespace pgflume::test
