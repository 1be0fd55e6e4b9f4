#include <type_traits>
#include <utility>

#include <boost/asio/bind_executor.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/use_future.hpp>

#include "asio/operations.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"

namespace pgflume::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a future carries the result or the error", "[conventions]") {
  client with;
  const auto run = [&](const char* sql) {
    std::future<summary> outcome = with.db.async_execute(sql, asio::use_future);
    with.io.restart();
    with.io.run();
    return outcome.get();
  };
  CHECK(run("select generate_series(1, 3)").rows == 3);
  CHECK_THROWS_AS(run("select 1/0"), server_error);
}

TEST_CASE("a deferred operation owns its query, and does nothing until called", "[conventions]") {
  client with;
  with.text("select set_config('my.mark', 'before', false)");
  auto later = with.db.async_execute(
      {"select set_config('my.mark', $1, false)", std::string{"after"}}, asio::deferred);
  CHECK(with.text("show my.mark") == "before");
  await(with.io, started<summary>([&](auto done) { std::move(later)(done); }));
  CHECK(with.text("show my.mark") == "after");
}

asio::awaitable<std::size_t> race_with_timer(async_connection& db, query statement) {
  using asio::experimental::awaitable_operators::operator||;
  asio::steady_timer timer{db.get_executor(), 20ms};
  const auto first = co_await (db.async_execute(statement, asio::use_awaitable) ||
                               timer.async_wait(asio::use_awaitable));
  co_return first.index();
}

TEST_CASE("a timer that wins a race stops the query on the server", "[conventions]") {
  client with;
  const std::string pid = with.text(own_pid);
  for (const char* sql : {endless_sleep, endless_rows}) {
    const auto race = [&](auto done) {
      asio::co_spawn(with.io, race_with_timer(with.db, sql), done);
    };
    CHECK(await(with.io, started<std::size_t>(race)) == 1);
    CHECK(with.db.state() == connection_state::idle);
    CHECK(with.text(own_pid) == pid);
  }
}

TEST_CASE("rows, notices and completions come on the handler's executor", "[conventions]") {
  client with;
  with.text("select set_config('client_min_messages', 'log', false)");
  with.text("select set_config('log_statement', 'all', false)");
  asio::io_context other;
  const auto strand = asio::make_strand(other);
  std::string seen;
  const auto note = [&](char what) { seen += strand.running_in_this_thread() ? what : '!'; };
  with.db.on_notice([&](const diagnostic&) { note('n'); });
  for (int count = 0; count < 2; ++count) {
    with.db.async_for_each(
        "values (1), (2)", row_callback{[&](row_view) { note('r'); }},
        asio::bind_executor(strand, [&](const std::exception_ptr& failure, const summary&) {
          note(failure ? 'e' : 'd');
        }));
  }
  with.io.restart();
  while (!other.stopped()) {
    with.io.poll();
    other.poll();
  }
  CHECK(seen == "enrrd");
}

// `started` throws another error if an operation completes inside its initiating call.
TEST_CASE("a closed connection completes with an error, and can be made anew", "[conventions]") {
  asio::io_context io;
  async_connection db{io.get_executor()};
  CHECK_THROWS_AS(await(io, execute(db, "select 1")), connection_error);
  CHECK_THROWS_AS(await(io, connect(db, shared_server().conninfo(route::tcp, "absent"))),
                  connect_error);
  for (int round = 0; round < 2; ++round) {
    await(io, connect(db, shared_server().conninfo()));
    CHECK_THROWS_AS(await(io, connect(db, shared_server().conninfo())), usage_error);
    CHECK(await(io, execute(db, "select pg_sleep(0.01)")).rows == 1);
    db.close();
    CHECK_THROWS_AS(await(io, begin(db)), connection_error);
  }
}

TEST_CASE("a second operation is refused, and an open range goes on", "[conventions]") {
  client with;
  view_range rows = await(with.io, stream(with.db, "select 1"));
  const auto second = execute(with.db, "select 2");
  const auto first = next(rows);
  CHECK(mentions(thrown_by<usage_error>([&] { await(with.io, second); }), "busy"));
  CHECK(await(with.io, first).size() == 1);
}

TEST_CASE("dropped guards cut a range short only if they end its transaction", "[conventions]") {
  client with;
  async_transaction work = await(with.io, begin(with.db));
  await(with.io, stream(with.db, endless_rows));
  work = {};

  async_transaction stale = await(with.io, begin(with.db));
  await(with.io, started([&](auto done) { stale.async_rollback(done); }));
  work = await(with.io, begin(with.db));
  await(with.io, stream(with.db, "select generate_series(1, 100000)"));
  stale = {};
  CHECK_NOTHROW(await(with.io, commit(work)));
}

TEST_CASE("a range from before a reconnect cannot cancel a later query", "[conventions]") {
  client with;
  view_range old = await(with.io, stream(with.db, endless_rows));
  with.db.close();
  await(with.io, connect(with.db, shared_server().conninfo()));
  view_range rows = await(with.io, stream(with.db, "select 1"));
  const auto late = next(old);
  late->signal.emit(asio::cancellation_type::terminal);
  CHECK_THROWS_AS(await(with.io, late), connection_error);
  CHECK(await(with.io, next(rows)).size() == 1);
}

TEST_CASE("a range that is destroyed fails its pending pull, and lends no batch", "[conventions]") {
  client with;
  // The server's buffer holds back the end of the first row while it sleeps before the second.
  const char* stalling = "select repeat('x', 9000), pg_sleep(i) from (values (0), (600)) v (i)";
  const bool waiting = GENERATE(false, true);
  view_range rows = await(with.io, stream(with.db, waiting ? stalling : "select 1"));
  const auto pull = next(rows);
  if (waiting) step(with.io);
  rows = {};
  CHECK_THROWS_AS(await(with.io, pull), cancelled_error);
  CHECK(with.text("select 'next'") == "next");
}

TEST_CASE("the columns of a temporary range outlive it", "[conventions]") {
  client with;
  const column_list& columns = await(with.io, stream(with.db, "select 1 as one")).columns();
  with.text("select 'the range has gone'");
  CHECK(columns[0].name() == "one");
  STATIC_REQUIRE(std::is_same_v<decltype(view_range{}.columns()), column_list>);
}

TEST_CASE("a cleanup, which has no handler's executor, passes on no notice", "[conventions]") {
  client with;
  await(with.io, execute(with.db,
                         "create function pg_temp.noisy() returns int language plpgsql as "
                         "$$ begin raise notice 'n'; return 1; end $$"));
  int notices = 0;
  with.db.on_notice([&](const diagnostic&) { ++notices; });
  await(with.io, stream(with.db, "select pg_temp.noisy() from generate_series(1, 3)"));
  with.text("select pg_temp.noisy()");
  CHECK(notices == 1);
}

TEST_CASE("an operation behind the endless rest of a range still ends", "[conventions]") {
  client with;
  async_transaction work = await(with.io, begin(with.db));
  await(with.io, stream(with.db, endless_rows));
  const query brief = query{"select 1"}.with_timeout(5ms);
  const query endless = query{"select 'ok'"}.with_timeout(std::chrono::milliseconds::max());
  SECTION("at its timeout") {
    CHECK_THROWS_AS(await(with.io, stream(with.db, brief)), timeout_error);
  }
  SECTION("cancelled") {
    const auto patient = fetch_text(with.db, endless);
    with.io.restart();
    with.io.run_for(10ms);
    with.db.cancel();
    CHECK(mentions(thrown_by<cancelled_error>([&] { await(with.io, patient); }), "cancelled"));
    await(with.io, started([&](auto done) { work.async_rollback(done); }));
    CHECK(with.db.state() == connection_state::idle);
  }
  SECTION("given its turn") {
    work = {};
    CHECK(with.text(endless) == "ok");
  }
}

TEST_CASE("closing fails a connect that waits for a cleanup, but no later one", "[conventions]") {
  client with;
  await(with.io, begin(with.db));
  with.db.close();
  const auto connecting = connect(with.db, shared_server().conninfo());
  const bool closed_again = GENERATE(false, true);
  if (closed_again) with.db.close();
  while (!connecting->done) step(with.io);
  CHECK((connecting->failure != nullptr) == closed_again);
  CHECK(with.db.is_open() != closed_again);
}

}  // namespace
}  // namespace pgflume::test
