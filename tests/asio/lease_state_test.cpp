// What one lease may and may not pass on, directly and behind PgBouncer.
#include <atomic>
#include <chrono>
#include <stdexcept>

#include "asio/drivers.hpp"
#include "asio/operations.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/eventually.hpp"
#include "support/pgbouncer.hpp"
#include "support/proxy.hpp"

namespace pgflume::test {
namespace {

using namespace std::chrono_literals;

api either_api() { return GENERATE(api::blocking, api::asio); }

pool_options one_connection(const char* hook_sql, std::size_t cache = 0) {
  pool_options options{.max_size = 1, .connection = {.statement_cache_size = cache}};
  if (hook_sql != nullptr) {
    options.on_connect = [hook_sql](connection& db) { db.execute_script(hook_sql); };
  }
  return options;
}

TEST_CASE("a lease's locks, views and channels go as it is returned", "[leases]") {
  const pgbouncer pooler{shared_server()};
  const char* hook = GENERATE(as<const char*>{}, nullptr, "set work_mem = 999",
                              "create temp table own (); prepare mine as select");
  const bool is_pooled = hook == nullptr && GENERATE(false, true);
  observer().execute("create table if not exists viewed ()");
  const auto pool =
      make_pool(either_api(), is_pooled ? pooler.conninfo() : shared_server().conninfo(),
                one_connection(hook, 4));
  pool->acquire()->script("select pg_advisory_lock(22); create temp view v as table viewed");
  CHECK(eventually([] {
    return observer().fetch_value<bool>(
        "select not exists (select from pg_locks where locktype = 'advisory')"
        " and not exists (select from pg_views where viewname = 'v')");
  }));
  CHECK(pool->acquire()->text("select 1") == "1");
  CHECK(pool->counters().opened == 1);
}

TEST_CASE("no plan of one lease serves the next", "[leases]") {
  shared_server().psql(R"(
      set client_min_messages = warning;
      drop schema if exists vault cascade; create schema vault; create table vault.key as select 1;
      grant select on vault.key to public;
      create or replace function tenant() returns text immutable language plpgsql
        as $$ begin return current_setting('app.tenant'); end $$;
      create or replace function tenant_again() returns text language plpgsql
        as $$ begin return tenant(); end $$;
      create or replace function midnight() returns int language plpgsql
        as $$ begin return extract(epoch from timestamptz '1970-01-02'); end $$)");
  const char* hook =
      GENERATE(as<const char*>{}, nullptr, "set work_mem = 999", "prepare p as select");
  const auto pool = make_pool(either_api(), shared_server().conninfo(), one_connection(hook, 8));
  const auto as_lease = [&](const char* setting, const char* sql) {
    const auto db = pool->acquire();
    db->execute(std::string{"select set_config("} + setting + ", false)");
    return db->text(sql);
  };
  CHECK(as_lease("'role', 'none'", "select * from vault.key") == "1");
  CHECK(thrown_by<server_error>([&] {
          as_lease("'role', 'pg_monitor'", "select * from vault.key");
        }).sqlstate() == "42501");
  CHECK(as_lease("'app.tenant', 'a'", "select tenant() || tenant_again()") == "aa");
  CHECK(as_lease("'app.tenant', 'b'", "select tenant() || tenant_again()") == "bb");
  CHECK(as_lease("'timezone', 'UTC'", "select midnight()") == "86400");
  CHECK(as_lease("'timezone', 'Etc/GMT-1'", "select midnight()") == "82800");
  CHECK(pool->counters().opened == 1);

  const auto db = pool->acquire();
  CHECK(db->text("select * from vault.key") == "1");
  db->execute("set role pg_monitor");
  CHECK_THROWS_AS(db->text("select * from vault.key"), server_error);
}

TEST_CASE("nothing of on_connect runs again, and its state stays", "[leases]") {
  shared_server().psql(R"(
      set client_min_messages = warning;
      drop table if exists stage, visits; create table stage (n int); create table visits ();
      create or replace function log_in() returns void language plpgsql as $$ begin
        insert into visits default values; perform set_config('app.person', 'ada', false); end $$)");
  const auto pool = make_pool(
      either_api(), shared_server().conninfo(),
      one_connection(
          "create temp table stage (id serial, n int); truncate public.stage;"
          "select log_in(), pg_advisory_lock_shared(-5), pg_advisory_lock_shared(-1, 2)"));
  const char* state =
      "select concat_ws(' ', current_setting('app.person'), (select count(*) from pg_temp.stage),"
      " (select count(*) from public.stage), (select count(*) from visits),"
      " (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()))";
  auto db = pool->acquire();
  CHECK(db->text(state) == "ada 0 0 1 2");
  db->script(
      "insert into public.stage values (1); insert into stage (n) values (1); set app.person = bo;"
      "create temp table extra (id serial); create type pg_temp.pair as (a int);"
      "create function pg_temp.f(pg_temp.pair) returns int language sql as 'select 1'");
  db.reset();
  db = pool->acquire();
  CHECK(db->text(state) == "ada 0 1 1 2");
  CHECK(db->text("select pg_advisory_unlock_shared(-5) and pg_advisory_unlock_shared(-1, 2)"
                 " and to_regclass('extra') is null and to_regtype('pg_temp.pair') is null") ==
        "t");
  db->execute("alter table stage add note text");
  db.reset();
  CHECK(pool->acquire()->text("select count(*) from pg_attribute where attname = 'note'"
                              " and attrelid = 'stage'::regclass") == "0");
  CHECK(pool->counters().opened == 2);
}

TEST_CASE("behind PgBouncer, every lease has the conninfo's settings", "[leases]") {
  const pgbouncer pooler{shared_server()};
  const char* hook = GENERATE(as<const char*>{}, nullptr, "set datestyle = 'German'");
  const auto pool =
      make_pool(either_api(), pooler.conninfo() + " client_encoding=LATIN1 application_name=shop",
                one_connection(hook));
  for (int lease = 0; lease < 3; ++lease) {
    const auto db = pool->acquire();
    CHECK(db->text("select concat_ws(' ', current_setting('application_name'), chr(233),"
                   " date '2000-01-02')") ==
          (hook != nullptr ? "shop \xe9 02.01.2000" : "shop \xe9 2000-01-02"));
    db->execute("set application_name = other");
  }
  CHECK(pool->counters().opened == 1);
}

TEST_CASE("behind PgBouncer, a hook's role reaches no idle session, or is refused", "[leases]") {
  const pgbouncer pooler{shared_server(), 2};
  const auto pool =
      make_pool(either_api(), pooler.conninfo(), one_connection("set role pg_monitor"));
  connection other{pooler.conninfo()};
  auto db = pool->acquire();
  CHECK(db->text("select current_user") == "pg_monitor");
  const std::string pid = db->text(own_pid);
  db.reset();
  // A client that came during the reset would have PgBouncer open a second session.
  REQUIRE(eventually([&] {
    return observer().fetch_value<bool>(
        {"select exists (select from pg_stat_activity"
         " where pid = $1 and query = 'discard all' and wait_event = 'ClientRead')",
         pid});
  }));
  std::optional<transaction> holding{std::in_place, other};
  REQUIRE(other.fetch_value<std::string>(own_pid) == pid);
  CHECK(other.fetch_value<std::string>("select current_user") == "postgres");
  CHECK(mentions(thrown_by<usage_error>([&] { pool->acquire(); }), "pooler"));
  holding.reset();
  CHECK_THROWS_AS(pool->acquire(), usage_error);
  CHECK(other.fetch_value<std::string>("select current_user") == "postgres");
}

TEST_CASE("behind a busy PgBouncer, no lease runs without its hook's role", "[leases]") {
  const pgbouncer pooler{shared_server(), 2};
  connection other{pooler.conninfo()};
  std::optional<transaction> holding;
  pool_options options{.reset = GENERATE(lease_reset::always, lease_reset::never)};
  options.on_connect = [&](connection& db) {
    db.execute("set role pg_monitor");
    holding.emplace(other);
  };
  const auto pool = make_pool(either_api(), pooler.conninfo(), options);
  auto db = pool->acquire();
  CHECK(db->text("select current_user") == "pg_monitor");
  db.reset();
  connection third{pooler.conninfo()};
  const transaction taking_its_session{third};
  holding.reset();
  CHECK_THROWS_AS(pool->acquire(), usage_error);
}

TEST_CASE("no lease changes the hook's temporary objects for the next", "[leases]") {
  const auto pool = make_pool(
      either_api(), shared_server().conninfo(),
      one_connection("create temp view v as select 1 as n; create temp table t (id serial);"
                     "select setval('t_id_seq', 100); create type pg_temp.e as enum ('a');"
                     "set app . größe = 5"));
  const char* state =
      "select concat_ws(' ', (table v), nextval('t_id_seq'), enum_range(null::pg_temp.e),"
      " (select relrowsecurity from pg_class where oid = 't'::regclass), "
      "current_setting('app.größe'))";
  for (const char* change : {"select", "create or replace temp view v as select 2 as n",
                             "alter table t enable row level security",
                             "alter type pg_temp.e add value 'b'", "select"}) {
    const auto db = pool->acquire();
    CHECK(db->text(state) == "1 101 {a} f 5");
    db->execute(change);
  }
  CHECK(pool->counters().opened == 4);
}

TEST_CASE("a pool that never resets keeps the session, and still recovers", "[leases]") {
  proxy relay{shared_server()};
  const auto pool =
      make_pool(either_api(), relay.conninfo(), {.max_size = 1, .reset = lease_reset::never});
  auto db = pool->acquire();
  const prepared_statement setting = db->prepare("show work_mem");
  db->execute("set work_mem = '9MB'");
  db->on_query([](const query_event&) { FAIL("a lease's handler outlived it"); });
  db.reset();
  db = pool->acquire();
  CHECK(db->text(setting()) == "9MB");
  const std::string pid = db->text(own_pid);
  db.reset();
  observer().execute({"select pg_terminate_backend($1)", pid});
  REQUIRE(eventually([&] { return relay.take_recording().find("57P01") != std::string::npos; }));
  CHECK(pool->transact([] { return own_pid; }, {}) != pid);
}

TEST_CASE("on_acquire runs for each lease, after the reset", "[leases]") {
  std::atomic<int> runs = 0;
  std::atomic<int> heard = 0;
  pool_options options = one_connection("set app.base = 'b'");
  options.on_acquire = [&](connection& db) {
    db.execute({"select set_config('app.run', current_setting('app.base') || $1, false)",
                std::to_string(++runs)});
    db.execute("create temp table scratch ()");
    if (runs == 2) throw std::domain_error{"not this time"};
    db.on_query([&](const query_event&) { ++heard; });
  };
  const auto pool = make_pool(either_api(), shared_server().conninfo(), options);
  CHECK(pool->acquire()->text("show app.run") == "b1");
  CHECK_THROWS_AS(pool->acquire(), std::domain_error);
  CHECK(pool->acquire()->text("show app.run") == "b3");
  CHECK(heard == 2);
  CHECK(pool->counters().opened == 1);
}

TEST_CASE("transact takes a new lease after a lost link, but not after a commit", "[leases]") {
  const pgbouncer pooler{shared_server()};
  shared_server().psql(R"(
      set client_min_messages = warning;
      drop table if exists sold; create table sold (is_fatal bool);
      create or replace function die() returns trigger language plpgsql
        as $$ begin perform pg_terminate_backend(pg_backend_pid()), pg_sleep(60); end $$;
      create or replace function conflict() returns text language plpgsql
        as $$ begin raise using errcode = '40001'; end $$;
      create constraint trigger late after insert on sold initially deferred for each row
        when (new.is_fatal) execute function die())");
  const auto pool = make_pool(
      either_api(), GENERATE(false, true) ? pooler.conninfo() : shared_server().conninfo(), {});
  const std::string sell = "insert into sold values (false) returning ";
  const std::vector<query> tries{
      sell + "pg_terminate_backend(pg_backend_pid())::text || pg_sleep(60)", "select conflict()",
      sell + "'sold'", "insert into sold values (true) returning ''"};
  std::size_t runs = 0;
  const auto next = [&] { return tries.at(runs++); };
  CHECK(pool->transact(next, {}) == "sold");
  CHECK_THROWS_AS(pool->transact(next, {}), commit_unknown_error);
  CHECK(runs == 4);
  CHECK(observer().fetch_value<int>("select count(*) from sold") == 1);
}

TEST_CASE("a pool's time limit is no error of the server's", "[leases]") {
  const auto pool = make_pool(either_api(), shared_server().conninfo(), {.max_size = 1});
  const auto held = pool->acquire();
  try {
    pool->transact([] { return "select ''"; }, {.acquire_timeout = 1ms});
    FAIL("the pool was full");
  } catch (const server_error&) {
    FAIL("the server had no part in it");
  } catch (const timeout_error& late) {
    CHECK(late.sqlstate().empty());
    CHECK_FALSE(mentions(late, "SQLSTATE"));
  }
}

}  // namespace
}  // namespace pgflume::test
