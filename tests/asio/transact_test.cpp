#include <chrono>
#include <set>

#include "asio/drivers.hpp"
#include "asio/operations.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

using namespace std::chrono_literals;

// `fails(n, code)` raises that SQLSTATE in its first n calls, and leaves a row each time.
std::unique_ptr<driver> with_failing_work(
    const std::string& conninfo = shared_server().conninfo()) {
  auto db = make_driver(GENERATE(api::blocking, api::asio), conninfo);
  db->script(R"(
      create temp sequence calls; create temp table work ();
      create function pg_temp.fails(n int, code text) returns text language plpgsql as $$ begin
        insert into work default values;
        if nextval('calls') <= n then raise using errcode = code; end if;
        return current_setting('transaction_isolation');
      end $$)");
  return db;
}

TEST_CASE("transact runs the work again after a conflict, and only then", "[transact]") {
  const auto db = with_failing_work();
  int runs = 0;
  const auto run = [&](int failures, const char* code) {
    return db->transact({"select pg_temp.fails($1, $2)", failures, code},
                        {.isolation = isolation_level::serializable, .attempts = 3},
                        [&] { ++runs; });
  };
  SECTION("until it commits") {
    CHECK(run(2, GENERATE("40001", "40P01")) == "serializable");
    CHECK(runs == 3);
    CHECK(db->text("select count(*) from work") == "1");
  }
  SECTION("up to its attempts") {
    CHECK(thrown_by<server_error>([&] { run(3, "40001"); }).sqlstate() == "40001");
    CHECK(runs == 3);
    CHECK(db->state() == connection_state::idle);
  }
  SECTION("not after another error") {
    CHECK_THROWS_AS(run(1, GENERATE("23505", "40003")), server_error);
    CHECK(runs == 1);
  }
}

TEST_CASE("transact retries a commit that failed, but never one in doubt", "[transact]") {
  const auto db = with_failing_work();
  const bool is_lost = GENERATE(false, true);
  db->script(
      std::string{"create temp table sale (); create function pg_temp.at_commit() returns trigger "
                  "language plpgsql as $$ begin perform "} +
      (is_lost ? "pg_terminate_backend(pg_backend_pid()), pg_sleep(60)"
               : "pg_temp.fails(1, '40001')") +
      "; return null; end $$; create constraint trigger late after insert on sale initially "
      "deferred "
      "for each row execute function pg_temp.at_commit()");
  int runs = 0;
  const auto run = [&] {
    return db->transact("insert into sale default values returning 'done'", {}, [&] { ++runs; });
  };
  if (is_lost) {
    CHECK_THROWS_AS(run(), commit_unknown_error);
  } else {
    CHECK(run() == "done");
  }
  CHECK(runs == (is_lost ? 1 : 2));
}

TEST_CASE("the pause before a retry is random, and bounded", "[transact]") {
  diagnostic conflict;
  conflict.sqlstate = "40001";
  const transact_options options{.attempts = 1000, .first_pause = 2ms, .longest_pause = 50ms};
  for (const auto& [runs, bound] : {std::pair{1, 2ms}, {3, 8ms}, {999, 50ms}}) {
    std::set<std::chrono::microseconds> pauses;
    detail::retry_policy retries{options};
    for (int run = 0; run < runs; ++run) retries.allow(server_error{conflict});
    for (int count = 0; count < 200; ++count) pauses.insert(retries.pause());
    CHECK(*pauses.begin() < bound / 2);
    CHECK(*pauses.rbegin() > bound / 2);
    CHECK(*pauses.rbegin() <= bound);
  }
}

TEST_CASE("async_begin keeps its own copy of a snapshot's identifier", "[transact]") {
  connection holder{shared_server().conninfo()};
  const transaction holding{holder, {.isolation = isolation_level::repeatable_read}};
  auto id = holder.fetch_value<std::string>("select pg_export_snapshot()");
  client with;
  auto begun = started<async_transaction>([&](auto done) {
    with.db.async_begin(transaction_options{.snapshot = id}, done);
    id.assign(id.size(), '0');
  });
  const async_transaction then = await(with.io, std::move(begun));
  CHECK(with.db.state() == connection_state::in_transaction);
}

asio::awaitable<void> under_savepoint(async_transaction& work) {
  async_savepoint inner = co_await work.async_begin_savepoint(asio::use_awaitable);
  co_await inner.async_release(asio::use_awaitable);
}

TEST_CASE("the work may take the guard, and return nothing", "[transact]") {
  std::vector<std::string> sent;
  const auto note = [&](const query_event& event) { sent.emplace_back(event.sql.substr(0, 5)); };
  if (GENERATE(api::blocking, api::asio) == api::blocking) {
    connection db{shared_server().conninfo()};
    db.on_query(note);
    transact(db, [](transaction& work) { savepoint{work}.release(); });
  } else {
    client with;
    with.db.on_query(note);
    await(with.io, started([&](auto done) { async_transact(with.db, under_savepoint, done); }));
  }
  CHECK(sent == std::vector<std::string>{"begin", "savep", "relea", "commi"});
}

asio::awaitable<void> commit_and_run(async_transaction& guard, async_connection& db,
                                     const query& after) {
  co_await guard.async_commit(asio::use_awaitable);
  co_await db.async_execute(after, asio::use_awaitable);
}

TEST_CASE("work that has committed itself never runs again", "[transact]") {
  const bool conflicts = GENERATE(false, true);
  const query after{conflicts ? "do $$ begin raise using errcode = '40001'; end $$" : "select"};
  int runs = 0;
  std::function<void()> run;
  if (GENERATE(api::blocking, api::asio) == api::blocking) {
    run = [&] {
      connection db{shared_server().conninfo()};
      transact(db, [&](transaction& guard) {
        ++runs;
        guard.commit();
        db.execute(after);
      });
    };
  } else {
    run = [&] {
      client with;
      const auto work = [&](async_transaction& guard) {
        ++runs;
        return commit_and_run(guard, with.db, after);
      };
      await(with.io, started([&](auto done) { async_transact(with.db, work, done); }));
    };
  }
  if (conflicts) {
    CHECK_THROWS_AS(run(), server_error);
  } else {
    run();
  }
  CHECK(runs == 1);
}

}  // namespace
}  // namespace pgflume::test
