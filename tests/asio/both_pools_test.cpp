#include <atomic>
#include <chrono>
#include <thread>

#include "asio/drivers.hpp"
#include "asio/operations.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/eventually.hpp"
#include "support/proxy.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

using namespace std::chrono_literals;

constexpr const char* session_state =
    "select concat_ws(' ', pg_backend_pid(), current_user, current_setting('TimeZone'),"
    " nullif(current_setting('app.tenant', true), ''), current_setting('work_mem'),"
    " (select string_agg(relname, ',' order by 1) from pg_class where relnamespace = "
    "pg_my_temp_schema()),"
    " (select string_agg(name, ',') from pg_listening_channels() name),"
    " (select count(*) from pg_cursors where name <> ''),"
    " (select string_agg(statement, ',') from pg_prepared_statements where name !~ 'cached'),"
    " (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()))";

void dirty(driver& db) {
  db.script(
      "set timezone = 'Asia/Tokyo'; set work_mem = '9MB'; set app.tenant = 'other'; unlisten *;"
      "listen news; create temp table left_over (); select pg_advisory_lock(7);"
      "declare held cursor with hold for select 1; prepare kept as select 1;"
      "do $$ begin execute 'prepare hidden as select 2'; end $$; set role pg_read_all_stats");
}

TEST_CASE("every lease starts as the hook left it", "[pools]") {
  shared_server().psql("drop table if exists logins; create table logins (n int)");
  std::atomic<int> hooks = 0;
  int notices = 0;
  prepared_statement from_hook;
  const auto hook = [&](connection& db) {
    ++hooks;
    db.execute_script("set timezone = 'Europe/Oslo'; listen own; prepare mine as select 3");
    db.execute({"select set_config('app.tenant', $1, false)", "acme"});
    db.execute("insert into logins values (1)");
    db.execute_script("create temp table Rates (n int)");
    db.execute_many("insert into rates values ($1)", std::vector{4, 5});
    {
      const transaction undone{db};
      db.execute("set work_mem = '7MB'");
    }
    db.execute("grant select on rates to pg_monitor");
    db.execute("set role pg_monitor");
    from_hook = db.prepare("select 'from the hook'");
    db.on_notice([&](const diagnostic&) { ++notices; });
  };
  const auto pool = make_pool(GENERATE(api::blocking, api::asio), shared_server().conninfo(),
                              {.max_size = 1,
                               .connection = {.statement_cache_size = GENERATE(0U, 8U)},
                               .on_connect = hook});
  auto db = pool->acquire();
  const std::string fresh = db->text(session_state);
  CHECK(fresh.find("pg_monitor Europe/Oslo acme 4MB rates own 0") != fresh.npos);
  const prepared_statement of_lease = db->prepare("select 'of a lease'");
  db->on_notice([](const diagnostic&) { FAIL("a lease's handler outlived it"); });
  db->on_query([&](const query_event&) { notices += db ? 0 : 100; });
  db->execute("reset role");
  dirty(*db);
  db.reset();

  auto next = pool->acquire();
  CHECK(next->text(session_state) == fresh);
  CHECK(next->setting("TimeZone") == "Europe/Oslo");
  CHECK(next->text("select sum(n) from rates") == "9");
  CHECK(next->text(from_hook()) == "from the hook");
  CHECK_THROWS_AS(next->text(of_lease()), usage_error);
  next->execute("do $$ begin raise notice 'heard'; end $$");
  CHECK(notices == 1);
  CHECK(hooks == 1);
  CHECK(observer().fetch_value<int>("select count(*) from logins") == 1);

  next->execute("deallocate mine");
  next.reset();
  CHECK(pool->acquire()->text("execute mine") == "3");
  CHECK(hooks == 2);
}

TEST_CASE("a hook's state is kept however it was made, and its writes run once", "[pools]") {
  shared_server().psql("drop table if exists logins; create table logins (note text)");
  const auto [script, logins] = GENERATE(
      std::pair{"insert into logins values (set_config('app.tenant', 'acme', false))", 1},
      std::pair{"with l as (insert into logins values ('')) select set_config('role', "
                "'pg_monitor', false)",
                1},
      std::pair{"update pg_settings set setting = '7000' where name = 'work_mem'", 0},
      std::pair{"set local work_mem = '5MB'; select set_config('app.tenant', "
                "current_setting('work_mem'), false)",
                0},
      std::pair{"create temp table t (); with l as (insert into logins values ('')) insert into t "
                "default values",
                1},
      std::pair{"create temp table session (); insert into logins values ('new session')", 1});
  CAPTURE(script);
  const auto hook = [sql = script](connection& db) { db.execute_script(sql); };
  const auto pool = make_pool(GENERATE(api::blocking, api::asio), shared_server().conninfo(),
                              {.max_size = 1, .on_connect = hook});
  const auto without_pid = [&] {
    const std::string state = pool->acquire()->text(session_state);
    return state.substr(state.find(' '));
  };
  const std::string fresh = without_pid();
  CHECK(without_pid() == fresh);
  CHECK(without_pid() == fresh);
  CHECK(observer().fetch_value<int>("select count(*) from logins") == logins);
  CHECK(pool->counters().opened == 1);
}

TEST_CASE("with no reset, a cached statement is prepared once for all leases", "[pools]") {
  const auto pool = make_pool(
      GENERATE(api::blocking, api::asio), shared_server().conninfo(),
      {.max_size = 1, .connection = {.statement_cache_size = 8}, .reset = lease_reset::never});
  for (int lease = 0; lease < 3; ++lease) {
    CHECK(pool->acquire()->fetch_optional({"select $1 + 1", lease}) == lease + 1);
  }
  CHECK(pool->acquire()->text("select string_agg((generic_plans + custom_plans)::text, ',')"
                              " from pg_prepared_statements where statement = 'select $1 + 1'") ==
        "3");
}

TEST_CASE("an acquire ends at its limit, or with the login's own error", "[pools]") {
  const api kind = GENERATE(api::blocking, api::asio);
  SECTION("all connections are taken") {
    const auto pool = make_pool(kind, shared_server().conninfo(), {.max_size = 1});
    auto held = pool->acquire();
    CHECK_THROWS_AS(pool->acquire(20ms), timeout_error);
    const pool_counters full = pool->counters();
    CHECK(std::tuple{full.leased, full.idle, full.waiting, full.timeouts, full.acquired} ==
          std::tuple{1U, 0U, 0U, 1U, 1U});
    held.reset();
    CHECK(pool->counters().idle == 1);
    CHECK(pool->acquire()->text("select 1") == "1");
    CHECK(pool->counters().opened == 1);
  }
  SECTION("the login fails") {
    const auto pool =
        make_pool(kind, shared_server().conninfo(route::tcp, "absent"), {.max_size = 1});
    CHECK(mentions(thrown_by<connect_error>([&] { pool->acquire(30s); }),
                   "\"absent\" does not exist"));
    CHECK(pool->counters().failed_logins == 1);
  }
  SECTION("the hook fails") {
    const auto hook = [](connection& db) { db.execute("select 1 / 0"); };
    const auto pool =
        make_pool(kind, shared_server().conninfo(), {.max_size = 1, .on_connect = hook});
    for (int tries = 0; tries < 2; ++tries) CHECK_THROWS_AS(pool->acquire(30s), server_error);
  }
  SECTION("the hook is slow") {
    std::atomic<bool> may_end = false;
    const auto hook = [&](connection&) { may_end.wait(false); };
    const auto pool = make_pool(kind, shared_server().conninfo(), {.on_connect = hook});
    CHECK_THROWS_AS(pool->acquire(200ms), timeout_error);
    may_end = true;
    may_end.notify_all();
  }
  SECTION("a slow login goes on for the next caller") {
    proxy relay{shared_server()};
    relay.delay_new_connections(300ms);
    const auto pool = make_pool(kind, relay.conninfo(), {.max_size = 1});
    CHECK_THROWS_AS(pool->acquire(1ms), timeout_error);
    relay.delay_new_connections(0ms);
    CHECK(pool->acquire()->text("select 1") == "1");
    CHECK(pool->counters().opened == 1);
  }
  SECTION("the server has stopped answering") {
    proxy relay{shared_server()};
    const auto pool = make_pool(kind, relay.conninfo(), {.connection = {.cancel_timeout = 1h}});
    auto held = pool->acquire();
    relay.stall();
    held.reset();
    CHECK_THROWS_AS(pool->acquire(10ms), timeout_error);
    CHECK(pool->counters().closed == 1);
  }
}

TEST_CASE("a pool closes connections that are old, idle or killed", "[pools]") {
  const api kind = GENERATE(api::blocking, api::asio);
  pool_options options;
  const int cause = GENERATE(0, 1, 2);
  if (cause == 0) options.max_age = 30ms;
  if (cause == 1) options.max_idle_time = 30ms;
  const auto pool = make_pool(kind, shared_server().conninfo(), options);
  auto db = pool->acquire();
  const std::string pid = db->text(own_pid);
  std::this_thread::sleep_for(60ms);
  CHECK(db->text(own_pid) == pid);
  db.reset();
  if (cause == 2) observer().execute({"select pg_terminate_backend($1)", pid});
  CHECK(eventually([&] { return wait_event(pid) == "gone"; }));
  CHECK(pool->acquire()->text(own_pid) != pid);
  CHECK(pool->counters().closed >= 1);
}

TEST_CASE("threads share a blocking pool, and its end fails those who wait", "[pools]") {
  std::optional<blocking_pool> pool{std::in_place, shared_server().conninfo(),
                                    pool_options{.max_size = 2}};
  std::atomic<int> sum = 0;
  {
    std::vector<std::jthread> threads(6);
    for (std::jthread& each : threads) {
      each = std::jthread{[&] {
        for (int count = 0; count < 50; ++count)
          sum += pool->acquire()->fetch_value<int>("select 1");
      }};
    }
  }
  CHECK(sum == 300);
  CHECK(pool->counters().opened <= 2);

  const leased_connection first = pool->acquire();
  leased_connection second = pool->acquire();
  second->execute("begin");
  second = {};
  second = pool->acquire();
  CHECK(second->state() == connection_state::idle);
  bool was_refused = false;
  std::jthread waiting{[&was_refused, &shared = *pool] {
    was_refused = mentions(thrown_by<connect_error>([&] { static_cast<void>(shared.acquire()); }),
                           "destroyed");
  }};
  REQUIRE(eventually([&] { return pool->counters().waiting == 1; }));
  pool.reset();
  waiting.join();
  CHECK(was_refused);
  CHECK(first->fetch_value<int>("select 1") == 1);
}

}  // namespace
}  // namespace pgflume::test
