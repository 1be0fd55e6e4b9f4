#include <optional>

#include "asio/operations.hpp"
#include "support/catch.hpp"
#include "support/eventually.hpp"

namespace pgflume::test {
namespace {

struct pooled {
  explicit pooled(std::size_t size, const std::string& conninfo = shared_server().conninfo())
      : pool(std::in_place, io->get_executor(), conninfo, pool_options{.max_size = size}) {}
  pooled_connection lease() { return await(*io, acquire(*pool)); }
  std::string pid(const pooled_connection& db) { return await(*io, fetch_text(*db, own_pid)); }

  std::optional<asio::io_context> io{std::in_place};
  std::optional<connection_pool> pool;
};

void terminate(const std::string& pid) {
  observer().execute({"select pg_terminate_backend($1)", pid});
  REQUIRE(eventually([&] { return wait_event(pid) == "gone"; }));
}

TEST_CASE("a full pool serves its waiters in order, but for those who gave up", "[pool]") {
  pooled with{2};
  pooled_connection first = with.lease();
  const pooled_connection second = with.lease();
  const std::string pid = with.pid(first);
  const std::vector waiting{acquire(*with.pool), acquire(*with.pool), acquire(*with.pool)};
  waiting[1]->signal.emit(asio::cancellation_type::terminal);
  CHECK_THROWS_AS(await(*with.io, waiting[1]), cancelled_error);
  CHECK(with.pid(second) != pid);
  CHECK_FALSE(waiting[0]->done);

  first = {};
  const auto newcomer = acquire(*with.pool);
  for (const auto& turn : {waiting[0], waiting[2], newcomer}) {
    CHECK_FALSE(newcomer->done);
    CHECK(with.pid(await(*with.io, turn)) == pid);
  }
  CHECK_THROWS_AS(pooled{0}, usage_error);
}

TEST_CASE("a pool replaces a connection that is not fit to use", "[pool]") {
  pooled with{1};
  pooled_connection db = with.lease();
  const std::string pid = with.pid(db);
  async_transaction work;
  view_range rows;
  SECTION("killed") { terminate(pid); }
  SECTION("closed") { db->close(); }
  SECTION("in a transaction") { await(*with.io, execute(*db, "begin")); }
  SECTION("under a guard") { work = await(*with.io, begin(*db)); }
  SECTION("under a range") { rows = await(*with.io, stream(*db, endless_rows)); }
  SECTION("in a transaction, behind a cleanup") {
    await(*with.io, execute(*db, "begin"));
    await(*with.io, stream(*db, "select 1"));
  }
  SECTION("running a query") {
    execute(*db, endless_sleep);
    step(*with.io);
  }
  db = {};
  db = with.lease();
  CHECK(db->state() == connection_state::idle);
  CHECK(with.pid(db) != pid);
  CHECK(eventually([&] { return wait_event(pid) == "gone"; }));
}

TEST_CASE("a pool keeps a connection whose guard and range were dropped", "[pool]") {
  pooled with{1};
  std::string pid;
  {
    const pooled_connection db = with.lease();
    pid = with.pid(db);
    const async_transaction work = await(*with.io, begin(*db));
    const view_range rows = await(*with.io, stream(*db, endless_rows));
  }
  const pooled_connection db = with.lease();
  CHECK(db->state() == connection_state::idle);
  CHECK(with.pid(db) == pid);
}

TEST_CASE("a lease inherits nothing from the one before", "[pool]") {
  pooled with{1};
  pooled_connection db = with.lease();
  const char* session =
      "select concat_ws(' ', pg_backend_pid(), current_user, current_setting('DateStyle'),"
      " to_regclass('pg_temp.left_over'), (select count(*) from pg_listening_channels()),"
      " (select count(*) from pg_cursors where name <> ''),"
      " (select count(*) from pg_prepared_statements),"
      " (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()))";
  const std::string fresh = await(*with.io, fetch_text(*db, session));
  const auto style = db->reported_setting("DateStyle");
  for (const char* sql :
       {"set datestyle = German", "listen news", "notify news", "create temp table left_over ()",
        "select pg_advisory_lock(7)", "declare held cursor with hold for select 1",
        "prepare kept as select 1", "set role pg_monitor"}) {
    await(*with.io, execute(*db, sql));
  }
  db = {};
  db = with.lease();
  CHECK(await(*with.io, fetch_text(*db, session)) == fresh);
  CHECK(db->reported_setting("DateStyle") == style);
  std::optional<bool> is_notified;
  db->async_wait_for_notification({}, [&](const std::exception_ptr&, const auto& received) {
    is_notified = received.has_value();
  });
  while (!is_notified) step(*with.io);
  CHECK_FALSE(*is_notified);
}

TEST_CASE("a float is the same numeric on an event loop", "[pool]") {
  pooled with{1};
  const pooled_connection db = with.lease();
  await(*with.io, execute(*db, "create temp table sums (v numeric)"));
  await(*with.io, execute(*db, {"insert into sums values ($1)", 0.1 + 0.2}));
  bool is_done = false;
  db->async_execute_many("insert into sums values ($1)", std::vector{0.5, 0.1 + 0.2},
                         [&](const std::exception_ptr&, const summary&) { is_done = true; });
  while (!is_done) step(*with.io);
  CHECK(await(*with.io, fetch_text(*db, "select sum(v) from sums")) == "1.10000000000000008");
}

TEST_CASE("a pool recovers from failed connects and from a restart", "[pool]") {
  const server own;
  pooled with{2, own.conninfo(route::tcp, "later")};
  for (int count = 0; count < 3; ++count) CHECK_THROWS_AS(with.lease(), connect_error);
  own.psql("create database later");
  for (int round = 0; round < 2; ++round) {
    if (round == 1) own.restart();
    const pooled_connection first = with.lease();
    CHECK(with.pid(first) != with.pid(with.lease()));
  }
}

TEST_CASE("an acquire can be disturbed at any suspension point", "[pool]") {
  enum class supply { fresh, idle, handed_over };
  enum class blow { cancel, destroy_pool, destroy_loop };
  const supply source = GENERATE(supply::fresh, supply::idle, supply::handed_over);
  const blow dealt = GENERATE(blow::cancel, blow::destroy_pool, blow::destroy_loop);
  for (int handlers = 0;; ++handlers) {
    CAPTURE(source, dealt, handlers);
    pooled with{1};
    pooled_connection held = source == supply::fresh ? pooled_connection{} : with.lease();
    if (source == supply::idle) held = {};
    auto running = acquire(*with.pool);
    held = {};
    for (int count = 0; count < handlers && !running->done; ++count) step(*with.io);
    if (running->done) break;

    dealt == blow::cancel ? running->signal.emit(asio::cancellation_type::terminal)
                          : with.pool.reset();
    if (dealt == blow::destroy_loop) {
      const std::weak_ptr<operation> watched = std::exchange(running, nullptr);
      with.io.reset();
      CHECK(watched.expired());
      continue;
    }
    try {
      const pooled_connection db = await(*with.io, running);
      CHECK_FALSE(with.pid(db).empty());
    } catch (const cancelled_error&) {
      CHECK(dealt == blow::cancel);
    } catch (const connect_error&) {
      CHECK(dealt == blow::destroy_pool);
    }
    if (dealt == blow::cancel) CHECK(with.lease()->state() == connection_state::idle);
  }
}

TEST_CASE("a destroyed pool fails its waiters, and its leases go on", "[pool]") {
  pooled with{1};
  pooled_connection db = with.lease();
  const auto waiting = acquire(*with.pool);
  with.pool.reset();
  CHECK_THROWS_AS(await(*with.io, waiting), connect_error);
  const std::string pid = with.pid(db);
  db = {};
  CHECK(eventually([&] { return wait_event(pid) == "gone"; }));
}

TEST_CASE("a transaction left behind a cleanup ends without waiting for an acquire", "[pool]") {
  pooled with{1};
  pooled_connection db = with.lease();
  const std::string pid = with.pid(db);
  await(*with.io, execute(*db, "begin"));
  const bool endless = GENERATE(false, true);
  await(*with.io, stream(*db, endless ? endless_rows : "select 1"));
  db = {};
  with.io->restart();
  with.io->run_for(std::chrono::seconds{20});
  REQUIRE(with.io->stopped());
  CHECK(eventually([&] { return wait_event(pid) == "gone"; }));
}

TEST_CASE("an acquire tries one idle connection, as each may take long to fail", "[pool]") {
  pooled with{2};
  pooled_connection older = with.lease();
  pooled_connection newer = with.lease();
  const std::string spared = with.pid(older);
  terminate(with.pid(newer));
  older = {};
  newer = {};
  newer = with.lease();
  CHECK(with.pid(newer) != spared);
  CHECK(with.pid(with.lease()) == spared);
}

}  // namespace
}  // namespace pgflume::test
