#include <array>
#include <numeric>

#include "asio/drivers.hpp"
#include "asio/operations.hpp"
#include "support/catch.hpp"
#include "support/copy_text.hpp"
#include "support/errors.hpp"
#include "support/proxy.hpp"

#define EVERY_API GENERATE(api::blocking, api::asio)
#define EVERY_ROUTE GENERATE(route::unix_socket, route::tcp, route::tls)

namespace pgflume::test {
namespace {

using namespace std::chrono_literals;
constexpr std::array every_mode{mode::fetch, mode::rows, mode::for_each, mode::stream};

std::unique_ptr<driver> any_driver() {
  const api kind = EVERY_API;
  const route way = EVERY_ROUTE;
  auto db = make_driver(kind, shared_server().conninfo(way));
  db->execute("create temp table t (n int unique deferrable initially deferred)");
  return db;
}

constexpr const char* contents = "select array(table t order by n)";

TEST_CASE("both drivers read what the server's COPY prints", "[shared]") {
  const auto db = any_driver();
  for (const char* sql : {"table edge.texts", "table edge.others", "select 1 where false",
                          "select i, repeat('x', i % 300) from generate_series(1, 3000) i"}) {
    const std::string expected = shared_server().copy_out(sql);
    for (const mode way : every_mode) {
      std::string got;
      db->read(way, sql, [&](row_view view) { got += copy_line(view); });
      CHECK(got == expected);
    }
  }
}

TEST_CASE("both drivers read typed rows, with parameters and prepared", "[shared]") {
  const auto db = any_driver();
  const char* sql = "select i, nullif($1 || i, 'é''2') from generate_series(1, $2::int) i";
  const prepared_statement prepared = db->prepare(sql);
  const std::vector<typed_row> expected{{1, "é'1"}, {2, std::nullopt}};
  for (const mode way : every_mode) {
    CHECK(db->read_typed(way, {sql, "é'", 2}) == expected);
    CHECK(db->read_typed(way, prepared("é'", 2)) == expected);
    CHECK_THROWS_AS(db->read_typed(way, endless_rows), type_error);
    CHECK_THROWS_AS(db->read_typed(way, "delete from t"), type_error);
    CHECK_THROWS_AS(db->read_typed(way, "select null::int, ''"), value_error);
  }
  CHECK_THROWS_AS(db->text("table t"), row_count_error);
  CHECK_THROWS_AS(db->text(endless_rows), row_count_error);
  CHECK(db->state() == connection_state::idle);
}

TEST_CASE("both drivers run scripts and pipelines, all or nothing", "[shared]") {
  const auto db = any_driver();
  std::vector<int> sets(6000);
  std::iota(sets.begin(), sets.end(), 0);
  CHECK_THROWS_AS(db->execute_many("insert into t values (1 / (5000 - $1))", sets), server_error);
  CHECK_THROWS_AS(db->script("insert into t values (1); select 1/0"), server_error);
  CHECK(db->execute_many("insert into t values ($1)", {}).rows == 0);
  CHECK(db->execute_many("insert into t values ($1)", sets).rows == 6000);
  CHECK(db->script("delete from t where n > 1; update t set n = -n").rows == 2);
  CHECK(db->text(contents) == "{-1,0}");
}

TEST_CASE("both drivers keep and undo transactions and savepoints", "[shared]") {
  const auto db = any_driver();
  const auto add = [&](int number) { db->execute({"insert into t values ($1)", number}); };
  guard work = db->begin();
  add(1);
  CHECK_THROWS_AS(db->begin(), usage_error);
  work = {};
  work = db->begin();
  CHECK_THROWS_AS(db->execute("select 1/0"), server_error);
  CHECK_THROWS_AS(work.keep(), rolled_back_error);
  work = db->begin();
  db->execute("insert into t values (2), (2)");
  CHECK(thrown_by<server_error>(work.keep).sqlstate() == "23505");

  work = db->begin();
  add(3);
  guard inner = work.nest();
  CHECK_THROWS_AS(db->execute("select 1/0"), server_error);
  CHECK_THROWS_AS(inner.keep(), server_error);
  inner = {};
  inner = work.nest();
  add(4);
  inner.undo();
  inner = work.nest();
  add(5);
  inner.keep();
  work.keep();
  CHECK_THROWS_AS(work.keep(), usage_error);
  CHECK(db->text(contents) == "{3,5}");
}

TEST_CASE("both drivers say when a commit's outcome is unknown", "[shared]") {
  proxy link{shared_server()};
  const auto db = make_driver(EVERY_API, link.conninfo());
  const guard work = db->begin();
  link.cut_after(0);
  CHECK_THROWS_AS(work.keep(), commit_unknown_error);
  CHECK(db->state() == connection_state::closed);
}

TEST_CASE("both drivers pass on notices, settings and notifications", "[shared]") {
  const auto db = any_driver();
  const char* noisy = "do $$ begin raise notice 'n'; set timezone = 'Asia/Tokyo'; end $$";
  std::string seen;
  db->on_notice([&](const diagnostic& notice) { seen += notice.message; });
  db->execute(noisy);
  CHECK(seen == "n");
  CHECK(db->setting("TimeZone") == "Asia/Tokyo");
  db->on_notice([](const diagnostic&) { throw std::domain_error{"from the handler"}; });
  CHECK_THROWS_AS(db->execute(noisy), std::domain_error);

  db->execute("listen news");
  CHECK_FALSE(db->notified(1ms));
  observer().execute("notify news, 'hello'");
  CHECK(db->notified(60s).value_or(notification{}).payload == "hello");
}

TEST_CASE("both drivers report errors with their fields, also after rows", "[shared]") {
  const auto db = any_driver();
  const auto error = thrown_by<server_error>([&] {
    db->execute("do $$ begin raise 'm' using errcode = 'P0123', detail = 'd', hint = 'h'; end $$");
  });
  const diagnostic& got = error.fields();
  CHECK(got.sqlstate + got.message + got.detail + got.hint == "P0123mdh");
  for (const mode way : every_mode) {
    int rows = 0;
    const char* failing = "select 1/(3-i) from generate_series(1, 5) i";
    CHECK_THROWS_AS(db->read(way, failing, [&](row_view) { ++rows; }), server_error);
    CHECK(rows == (way == mode::fetch ? 0 : 2));
  }
}

TEST_CASE("both drivers stop a query early, and at its timeout", "[shared]") {
  const auto db = any_driver();
  for (const mode way : every_mode) {
    const auto refuse = [](row_view) { throw std::domain_error{"stop"}; };
    CHECK_THROWS_AS(db->read(way, query{endless_sleep}.with_timeout(5ms), refuse), timeout_error);
    if (way != mode::fetch) CHECK_THROWS_AS(db->read(way, endless_rows, refuse), std::domain_error);
  }
  CHECK(db->leave(endless_rows).outcome == statement_outcome::aborted);
  const guard work = db->begin();
  CHECK(db->leave("select generate_series(1, 50000)").rows == 50000);
  CHECK(db->state() == connection_state::in_transaction);
}

TEST_CASE("both drivers report a killed backend", "[shared]") {
  const auto db = any_driver();
  const query kill{"select pg_terminate_backend($1)", db->text(own_pid)};
  const auto on_row = [&](row_view view) {
    if (view.index() == 0) observer().execute(kill);
  };
  CHECK_THROWS_AS(db->read(mode::stream, endless_rows, on_row), connection_error);
  CHECK(db->state() == connection_state::closed);
  CHECK_THROWS_AS(db->execute("select 1"), connection_error);
}

}  // namespace
}  // namespace pgflume::test
