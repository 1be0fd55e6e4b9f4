#include <atomic>
#include <chrono>
#include <optional>
#include <thread>

#include "integration/client/modes.hpp"
#include "support/errors.hpp"
#include "support/eventually.hpp"
#include "support/proxy.hpp"

namespace pgflume::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("leaving early cancels the query, by break or by exception") {
  connection db{shared_server().conninfo(EVERY_ROUTE)};
  for (const row_view row : db.stream(endless_rows)) {
    if (row.index() == 10) break;
  }
  CHECK(db.state() == connection_state::idle);
  for (const row& owned : db.rows(endless_rows)) {
    CHECK(owned[0].bytes() == "1");
    break;
  }
  CHECK_THROWS_AS(db.for_each(endless_rows, [](row_view) { throw std::domain_error{"stop"}; }),
                  std::domain_error);
  CHECK(first_field(db, "select 'next'") == "next");
}

TEST_CASE("leaving early inside a transaction reads the rest and keeps the transaction") {
  connection db{shared_server().conninfo()};
  db.execute("begin");
  auto rows = db.stream("select generate_series(1, 500000)");
  int seen = 0;
  for ([[maybe_unused]] const row_view row : rows) {
    ++seen;
    CHECK(rows.close().rows == 500000);
  }
  CHECK(seen == 1);
  CHECK(db.state() == connection_state::in_transaction);
  CHECK_THROWS_AS(rows.begin(), usage_error);
}

TEST_CASE("a cancel request that arrives late never hits the next query") {
  proxy link{shared_server()};
  connection db{link.conninfo()};
  link.delay_new_connections(150ms);
  CHECK_THROWS_AS(db.for_each("select 1", [&](row_view) { db.cancel(); }), cancelled_error);
  CHECK_NOTHROW(db.execute("select pg_sleep(0.3)"));
}

TEST_CASE("cancel() from another thread stops a silent or a streaming query") {
  connection db{shared_server().conninfo(EVERY_ROUTE)};
  const char* sql = GENERATE(as<const char*>{}, "select pg_sleep(600)", endless_rows);
  db.cancel();  // Nothing is running, so this is forgotten.
  db.execute("begin");
  std::jthread other{[&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(5ms)) db.cancel();
  }};
  const auto error = thrown_by<cancelled_error>([&] { db.for_each(sql, [](row_view) {}); });
  other = {};
  CHECK(error.sqlstate() == "57014");
  CHECK(error.outcome() == statement_outcome::aborted);
  CHECK(db.state() == connection_state::failed_transaction);
  db.execute("rollback");
  CHECK(first_field(db, "select 'next'") == "next");
}

TEST_CASE("a cancel that withholds rows fails the transaction, even if the server was done") {
  connection db{shared_server().conninfo()};
  db.execute("begin");
  auto rows = db.batches("select 1");
  db.cancel();
  CHECK_THROWS_AS(rows.next(), cancelled_error);
  CHECK(db.state() == connection_state::failed_transaction);
}

TEST_CASE("a timeout belongs to its query alone") {
  connection db{shared_server().conninfo()};
  const query slow{GENERATE(as<const char*>{}, "select pg_sleep(600)", endless_rows)};
  const auto limit = GENERATE(0ms, 30ms);
  CHECK_THROWS_AS(db.for_each(slow.with_timeout(limit), [](row_view) {}), timeout_error);
  CHECK_NOTHROW(db.execute("select pg_sleep(0.06)"));
  CHECK_NOTHROW(db.execute(query{"select 1"}.with_timeout(std::chrono::milliseconds::max())));
}

TEST_CASE("the server's own statement_timeout is an ordinary server error") {
  connection db{shared_server().conninfo()};
  db.execute("set statement_timeout = 20");
  CHECK(mentions(thrown_by<server_error>([&] { db.execute("select pg_sleep(600)"); }),
                 "statement timeout"));
}

TEST_CASE("the server's own cancel is an error after leaving early inside a transaction") {
  connection db{shared_server().conninfo()};
  db.execute("begin");
  db.execute("set local statement_timeout = 300");
  CHECK_THROWS_AS(db.batches(endless_rows).close(), server_error);
}

TEST_CASE("a range of batches is single-pass") {
  connection db{shared_server().conninfo()};
  batch_range batches = db.batches("select 1");
  CHECK((*batches.begin()).size() == 1);
  CHECK_THROWS_AS(batches.begin(), usage_error);
}

TEST_CASE("an unanswered cancel closes the connection") {
  proxy link{shared_server()};
  connection db{link.conninfo(GENERATE(route::tcp, route::tls)), {.cancel_timeout = 100ms}};
  link.stall();
  const auto error =
      thrown_by<connection_error>([&] { db.execute(query{"select 1"}.with_timeout(20ms)); });
  CHECK(mentions(error, "timeout"));
  CHECK(mentions(error, "within 100 ms"));
  CHECK(db.state() == connection_state::closed);
}

TEST_CASE("destroying the connection under a range stops the query on the server") {
  std::optional<connection> db{shared_server().conninfo()};
  const std::string activity = "select wait_event from pg_stat_activity where pid = " +
                               first_field(*db, "select pg_backend_pid()");
  auto rows = db->batches("select repeat('x', 20000) union all select pg_sleep(600)::text");
  REQUIRE(eventually([&] { return shared_server().psql(activity) == "PgSleep\n"; }));
  db.reset();
  CHECK_THROWS_AS(rows.next(), connection_error);
  CHECK(eventually([&] { return shared_server().psql(activity).empty(); }));
}

}  // namespace
}  // namespace pgflume::test
