#include <array>
#include <optional>

#include "asio/drivers.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/proxy.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

std::unique_ptr<driver> caching(std::size_t size = 8,
                                const std::string& conninfo = shared_server().conninfo()) {
  return make_driver(GENERATE(api::blocking, api::asio), conninfo, {.statement_cache_size = size});
}

std::string prepared_sql(driver& db) {
  return db
      .fetch_script(
          "select string_agg(statement, '; ' order by statement) from pg_prepared_statements")[0][0]
                                                                                              [0]
      .as<std::optional<std::string>>()
      .value_or("");
}

TEST_CASE("the cache is off unless asked for, bounded, and costs no round trip", "[cache]") {
  proxy relay{shared_server()};
  const std::size_t size = GENERATE(0U, 2U);
  const auto db = caching(size, relay.conninfo());
  relay.take_round_trips();
  for (const char* sql : {"select 1", "select 2", "select 1", "select 3", "select 3"})
    db->text(sql);
  CHECK(relay.take_round_trips() == 5);
  CHECK(prepared_sql(*db) == (size == 0 ? "" : "select 1; select 3"));
}

TEST_CASE("the cache recovers from a changed table, in a transaction too", "[cache]") {
  const auto db = caching();
  db->script(
      "create temp table item (id int, name text); insert into item values (1, 'bolt');"
      "create temp table seen (n int); create function pg_temp.unseen(change text) returns void"
      " language plpgsql as $$ begin execute change; end $$");
  const query all{"select * from item where id::int = $1", 1};
  const std::vector<typed_row> bolt{{1, "bolt"}};
  const mode way = GENERATE(mode::for_each, mode::stream);
  CHECK(db->read_typed(way, all) == bolt);
  std::optional<guard> work;
  if (GENERATE(false, true)) work = db->begin();
  db->execute("insert into seen values (1)");

  for (const char* change : {"alter table item alter id type bigint", "deallocate all", "select 1",
                             "alter table item drop name, add label text default 'bolt'"}) {
    db->execute({"select pg_temp.unseen($1)", change});
    CHECK(db->read_typed(way, all) == bolt);
  }
  db->script("alter table item alter id type text");
  CHECK(db->execute(all).rows == 1);
  if (work) work->keep();
  CHECK(db->text("select count(*) from seen") == "1");
}

TEST_CASE("a cached statement fails as an uncached one does, and runs once", "[cache]") {
  const auto db = caching();
  db->script("create temp sequence runs");
  const auto divide = [&](const char* by) {
    return db->text({"select nextval('runs') / $1::text::int", by});
  };
  CHECK(divide("1") == "1");
  CHECK(thrown_by<server_error>([&] { divide("0"); }).sqlstate() == "22012");
  CHECK(divide("1") == "3");
  const guard work = db->begin();
  CHECK(thrown_by<server_error>([&] { divide("x"); }).sqlstate() == "22P02");
  CHECK(db->state() == connection_state::failed_transaction);
  work.undo();
  CHECK_THROWS_AS(db->text("select from absent"), server_error);
  CHECK(divide("1") == "4");
}

TEST_CASE("the cache changes no value", "[cache]") {
  const auto db = caching();
  SECTION("a literal in another zone") {
    const char* sql = "select extract(epoch from timestamptz '1970-01-02')::int";
    db->execute("set timezone = 'UTC'");
    CHECK(db->fetch_optional(sql) == 86'400);
    db->execute("set timezone = 'Etc/GMT-1'");
    CHECK(db->fetch_optional(sql) == 82'800);
  }
  SECTION("the present") {
    const std::string first = db->text("select timestamptz 'now'");
    db->execute("select pg_sleep(0.002)");
    CHECK(db->text("select timestamptz 'now'") != first);
  }
  SECTION("a string for a column whose type has changed") {
    const auto [before, after, text] = GENERATE(
        std::array{"date", "timestamp", "2020-01-02 03:04:05"}, std::array{"int", "text", "007"},
        std::array{"bool", "text", "no"}, std::array{"char(5)", "text", "b  "},
        std::array{"jsonb", "json", R"({"b":1,"a":2})"}, std::array{"text", "int", "7"});
    db->execute(std::string{"create temp table visit (v "} + before + ')');
    db->execute(std::string{"create function pg_temp.migrate() returns void language sql as "
                            "'alter table visit drop v, add v "} +
                after + "'");
    const query add{"insert into visit values ($1) returning v", text};
    db->execute(add);
    db->execute("select pg_temp.migrate()");
    CHECK(db->text(add) == text);
  }
  SECTION("a name that a new table hides") {
    const char* count = "select count(*) from pg_am";
    db->execute("create temp table first ()");
    CHECK(db->fetch_optional(count) > 0);
    const char* hide = GENERATE("create temp table pg_am ()", "select into temp pg_am where false");
    GENERATE(false, true) ? db->execute(hide) : db->script(std::string{"select; "} + hide);
    CHECK(db->fetch_optional(count) == 0);
  }
  SECTION("a float that meets a column which has become a numeric") {
    db->script(
        "create temp table level (v float8); create function pg_temp.migrate() returns void "
        "language sql as 'alter table level alter v type numeric'");
    const query equal{"select count(*) from level where v = $1", 0.1};
    CHECK(db->text(equal) == "0");
    db->execute("select pg_temp.migrate()");
    db->execute("insert into level values (0.10000000000000000001)");
    CHECK(db->text(equal) == "0");
  }
  SECTION("a float for a numeric") {
    db->execute("create temp table sums (v numeric)");
    for (const double value : {0.5, 0.1 + 0.2, 0.1 + 0.2})
      db->execute({"insert into sums values ($1)", value});
    CHECK(db->text("select sum(v) from sums") == "1.10000000000000008");
  }
}

}  // namespace
}  // namespace pgflume::test
