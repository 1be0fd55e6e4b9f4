// What a caller is told must match what the server has kept, however a statement is left.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <random>
#include <stdexcept>

#include "asio/drivers.hpp"
#include "asio/operations.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"

namespace pgflume::test {
namespace {

using namespace std::chrono_literals;

enum class exit_by { end, breaking, closing, exception, cancel, time_limit };

std::unique_ptr<driver> with_empty_log(api kind, std::size_t cache = 0) {
  auto db = make_driver(kind, shared_server().conninfo(), {.statement_cache_size = cache});
  db->script(R"(
      create temp table log (n int); create temp table parent (id int primary key);
      create temp table child (id int references parent deferrable initially deferred);
      create function pg_temp.logged(n int) returns int language sql
        as 'insert into log values (n) returning n')");
  return db;
}

int logged_rows(driver& db) { return std::stoi(db.text("select count(*) from log")); }

/// Says whether the caller was told that the statement took effect.
bool run_until(exit_by way, driver& db, const query& statement, mode reading,
               std::mt19937& random) {
  const auto fail = [](row_view) { throw std::domain_error{"enough"}; };
  try {
    switch (way) {
      case exit_by::end:
        db.read(reading, statement, [](row_view) {});
        return true;
      case exit_by::breaking:
        db.peek(statement);
        return db.state() == connection_state::in_transaction;
      case exit_by::closing:
        return db.leave(statement).outcome == statement_outcome::completed;
      case exit_by::exception:
        CHECK_THROWS_AS(db.read(reading, statement, fail), std::domain_error);
        return db.state() == connection_state::in_transaction;
      case exit_by::cancel:
        db.read(reading, statement, [&](row_view) { db.cancel(); });
        FAIL("a cancel from the callback went unreported");
        return true;
      case exit_by::time_limit:
        db.read(reading, statement.with_timeout(1ms * (random() % 20)), [](row_view) {});
        return true;
    }
  } catch (const cancelled_error& stopped) {
    CHECK(stopped.outcome() == statement_outcome::aborted);
  }
  return false;
}

TEST_CASE("the server keeps what the caller was told, at every size", "[leaving]") {
  constexpr std::array statements{"select i from generate_series(1, $1) i",
                                  "insert into log select generate_series(1, $1) returning n",
                                  "select pg_temp.logged(generate_series(1, $1))"};
  const api kind = GENERATE(api::blocking, api::asio);
  std::mt19937 random{kind == api::blocking ? 22U : 23U};
  const auto db = with_empty_log(kind, kind == api::blocking ? 0 : 8);
  for (const exit_by way : {exit_by::end, exit_by::breaking, exit_by::closing, exit_by::exception,
                            exit_by::cancel, exit_by::time_limit}) {
    for (const bool in_transaction : {false, true}) {
      for (const char* sql : statements) {
        for (const int rows : {3, 4 + static_cast<int>(random() % 20'000), 300'000}) {
          const mode reading = std::array{mode::for_each, mode::stream, mode::rows}[random() % 3];
          CAPTURE(kind, way, in_transaction, sql, rows, reading);
          const bool writes = sql != statements.front();
          const guard work = in_transaction ? db->begin() : guard{};
          bool is_kept = run_until(way, *db, {sql, rows}, reading, random);
          if (in_transaction && is_kept && random() % 3 != 0) {
            work.keep();
          } else if (in_transaction) {
            if (!is_kept) CHECK_THROWS_AS(work.keep(), rolled_back_error);
            work.undo();
            is_kept = false;
          } else if (way == exit_by::breaking && writes) {
            CHECK(mentions(thrown_by<rolled_back_error>([&] { db->execute("select"); }), "undone"));
          }
          if (!in_transaction && way != exit_by::time_limit)
            CHECK(is_kept == (way == exit_by::end));
          CHECK(logged_rows(*db) == (is_kept && writes ? rows : 0));
          db->execute("truncate log");
        }
      }
    }
  }
}

TEST_CASE("a write that fails after its reader has left is reported", "[leaving]") {
  const auto db = with_empty_log(GENERATE(api::blocking, api::asio));
  const int rows = GENERATE(3, 30'000);
  const query orphans{"insert into child select generate_series(1, $1) returning id", rows};
  CHECK(thrown_by<server_error>([&] {
          db->read(mode::stream, orphans, [](row_view) {});
        }).sqlstate() == "23503");
  db->peek(orphans);
  CHECK_THROWS_AS(db->execute("insert into log values (1)"), rolled_back_error);
  CHECK(logged_rows(*db) == 0);

  const guard work = db->begin();
  const query failing{"select pg_temp.logged(1 / ($1 - generate_series(1, $1)))", rows};
  db->peek(failing);
  const auto failure = thrown_by<server_error>([&] { db->execute("select"); });
  CHECK(failure.sqlstate() == "22012");
  CHECK(failure.statement() == failing.sql());
  CHECK_THROWS_AS(work.keep(), rolled_back_error);

  const guard next = db->begin();
  db->peek(failing);
  CHECK(thrown_by<server_error>(next.keep).sqlstate() == "22012");
  CHECK(db->state() == connection_state::idle);
}

TEST_CASE("a write that is undone with no call left to say so goes to standard error",
          "[leaving]") {
  auto pool = make_pool(GENERATE(api::blocking, api::asio), shared_server().conninfo(), {});
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> captured{std::tmpfile(), &std::fclose};
  const int original = ::dup(STDERR_FILENO);
  ::dup2(::fileno(captured.get()), STDERR_FILENO);
  for (const char* sql : {"select 1", "insert into t values (1) returning n"}) {
    const auto db = pool->acquire();
    db->execute("create temp table t (n int)");
    db->peek(sql);
  }
  const std::string next = pool->acquire()->text("select 1");
  ::dup2(original, STDERR_FILENO);
  ::close(original);
  CHECK(next == "1");
  std::string text(1000, ' ');
  text.resize(
      static_cast<std::size_t>(::pread(::fileno(captured.get()), text.data(), text.size(), 0)));
  CHECK(text.starts_with("pgflume: a statement was undone"));
  CHECK(std::ranges::count(text, '\n') == 1);
}

TEST_CASE("leaving a procedure's row says what became of its writes", "[leaving]") {
  const auto db = with_empty_log(GENERATE(api::blocking, api::asio));
  db->execute(R"(create procedure pg_temp.add(commits bool, inout note text default 'done')
      language plpgsql as $$ begin insert into log values (1); if commits then commit; end if; end $$)");
  db->peek("call pg_temp.add(false)");
  CHECK_THROWS_AS(db->execute("select"), rolled_back_error);
  CHECK(logged_rows(*db) == 0);
  CHECK(db->text("call pg_temp.add(true)") == "done");
  CHECK(mentions(thrown_by<type_error>([&] { db->fetch_optional("call pg_temp.add(true)"); }),
                 "committed"));
  CHECK(logged_rows(*db) == 2);
}

TEST_CASE("a rollback does not wait for the rest of a stream", "[leaving]") {
  const auto db = with_empty_log(GENERATE(api::blocking, api::asio));
  const auto leave = [&, by_exception = GENERATE(false, true)] {
    if (!by_exception) return db->peek(endless_rows);
    const auto fail = [](row_view) { throw std::domain_error{"enough"}; };
    CHECK_THROWS_AS(db->read(mode::for_each, endless_rows, fail), std::domain_error);
  };
  guard work = db->begin();
  db->execute("insert into log values (1)");
  guard inner = work.nest();
  leave();
  inner = {};
  CHECK(logged_rows(*db) == 1);
  leave();
  work = {};
  db->execute("begin");
  leave();
  db->execute("rollback");
  CHECK(logged_rows(*db) == 0);
}

TEST_CASE("no set takes effect if the callback of execute_many fails", "[leaving]") {
  const auto db = with_empty_log(GENERATE(api::blocking, api::asio));
  std::vector<int> sets(GENERATE(1U, 300U, 30'000U));
  std::iota(sets.begin(), sets.end(), 1);
  const guard work = GENERATE(false, true) ? db->begin() : guard{};
  const auto fail_at_last = [&](const typed_row& row) {
    if (get<0>(row) == sets.back()) throw std::domain_error{"enough"};
  };
  SECTION("it throws") {
    CHECK_THROWS_AS(
        db->returning("insert into log values ($1) returning n, ''", sets, fail_at_last),
        std::domain_error);
  }
  SECTION("it has the wrong type") {
    const char* sql =
        GENERATE("insert into log values ($1) returning 'x', ''", "insert into log values ($1)");
    CHECK_THROWS_AS(db->returning(sql, sets, fail_at_last), type_error);
  }
  if (work.keep) CHECK_THROWS_AS(work.keep(), rolled_back_error);
  CHECK(logged_rows(*db) == 0);
}

TEST_CASE("a fetch that throws leaves no write behind, or says that it did", "[leaving]") {
  const auto db = with_empty_log(GENERATE(api::blocking, api::asio), GENERATE(0U, 4U));
  for (const int rows : {3, 3, 30'000}) {
    const query insert{"insert into log select generate_series(1, $1) returning n", rows};
    const auto several = thrown_by<row_count_error>([&] { db->fetch_optional(insert); });
    CHECK_FALSE(mentions(several, "committed"));
    CHECK_THROWS_AS(db->fetch_optional("insert into log values (null) returning n"), value_error);
    CHECK_THROWS_AS(db->fetch_optional("insert into log values (1)"), type_error);
    CHECK(logged_rows(*db) == 0);

    const query call{"select pg_temp.logged(generate_series(1, $1))", rows};
    const bool is_kept =
        mentions(thrown_by<row_count_error>([&] { db->fetch_optional(call); }), "committed");
    CHECK(logged_rows(*db) == (is_kept ? rows : 0));
    db->execute("truncate log");
  }
  const char* none = "with w as (insert into log values (1)) select '' where false";
  CHECK(mentions(thrown_by<row_count_error>([&] { db->text(none); }), "committed"));
  CHECK(logged_rows(*db) == 1);
}

TEST_CASE("a range takes statements that refuse a transaction block", "[leaving]") {
  const auto db = with_empty_log(GENERATE(api::blocking, api::asio));
  for (const char* sql : {"vacuum log", "do $$ begin commit; end $$", "begin"})
    db->read(mode::stream, sql, [](row_view) {});
  CHECK(db->state() == connection_state::in_transaction);
}

TEST_CASE("a cancel just before a wait for a notification ends that wait", "[leaving]") {
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo());
  db->cancel();
  CHECK_THROWS_AS(db->notified(1h), cancelled_error);
  CHECK_FALSE(db->notified(1ms));
  db->cancel();
  CHECK(db->text("select 1") == "1");
  CHECK_FALSE(db->notified(1ms));
}

}  // namespace
}  // namespace pgflume::test
