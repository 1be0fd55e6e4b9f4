#include <thread>

#include "asio/operations.hpp"
#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/proxy.hpp"

namespace pgflume::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a stalled connect does not block the loop, and can be cancelled", "[loop]") {
  proxy link{shared_server()};
  link.stall();
  client with;
  async_connection stalled{with.io.get_executor()};
  const auto connecting = connect(stalled, link.conninfo());
  CHECK(with.text("select 'other' from pg_sleep(0.03)") == "other");
  CHECK_FALSE(connecting->done);
  connecting->signal.emit(asio::cancellation_type::terminal);
  CHECK_THROWS_AS(await(with.io, connecting), cancelled_error);
}

TEST_CASE("a slow cancel request does not block the loop, or hit the next query", "[loop]") {
  proxy link{shared_server()};
  client with{link.conninfo()};
  async_connection other{with.io.get_executor()};
  await(with.io, connect(other, shared_server().conninfo()));
  link.delay_new_connections(500ms);
  const auto sleeping = execute(with.db, endless_sleep);
  step(with.io);
  sleeping->signal.emit(asio::cancellation_type::terminal);
  CHECK(await(with.io, execute(other, "select pg_sleep(0.01)")).rows == 1);
  CHECK_FALSE(sleeping->done);
  CHECK_THROWS_AS(await(with.io, sleeping), cancelled_error);
  CHECK(with.text("select 'next' from pg_sleep(0.1)") == "next");
}

TEST_CASE("a stream yields between batches, though its server is always ahead", "[loop]") {
  client with{shared_server().conninfo(GENERATE(route::unix_socket, route::tls))};
  int turns = 0;
  bool asked = false;
  const auto reading =
      for_each(with.db, "select repeat('x', 1000), generate_series(1, 1e12)", [&](row_view) {
        if (std::exchange(asked, true)) return;
        std::this_thread::sleep_for(2ms);
        asio::post(with.io, [&] {
          asked = false;
          ++turns;
        });
      });
  while (turns < 20) step(with.io);
  with.db.cancel();
  CHECK_THROWS_AS(await(with.io, reading), cancelled_error);
  with.io.poll();
}

TEST_CASE("a range that is not pulled holds the server back", "[loop]") {
  client with{shared_server().conninfo(GENERATE(route::unix_socket, route::tls))};
  const std::string pid = with.text(own_pid);
  view_range rows = await(with.io, stream(with.db, endless_rows));
  const std::size_t first_size = await(with.io, next(rows)).size();
  CHECK(eventually([&] { return wait_event(pid) == "ClientWrite"; }));
  with.io.restart();
  CHECK(with.io.run() == 0);
  const row_view following = *await(with.io, next(rows)).begin();
  CHECK(following[0].bytes() == std::to_string(first_size + 1));
}

TEST_CASE("destroying a connection stops its query, though the loop never runs again", "[loop]") {
  client with;
  const std::string pid = with.text(own_pid);
  // As a backend does if the request comes before it has begun the query.
  const char* ignores_a_cancel =
      "do $$ begin perform pg_sleep(600); "
      "exception when query_canceled then perform pg_sleep(600); end $$";
  const bool stubborn = GENERATE(false, true);
  execute(with.db, stubborn ? ignores_a_cancel : endless_sleep);
  step(with.io);
  REQUIRE(eventually([&] { return wait_event(pid) == "PgSleep"; }));
  with.db = async_connection{with.io.get_executor()};
  CHECK(eventually([&] { return wait_event(pid) == "ClientRead"; }));
}

TEST_CASE("a background rollback gives up on a stalled link", "[loop]") {
  proxy link{shared_server()};
  asio::io_context io;
  async_connection db{io.get_executor()};
  const connection_options hasty{.cancel_timeout = 20ms};
  await(io, started([&](auto done) { db.async_connect(link.conninfo(), hasty, done); }));
  async_transaction work = await(io, begin(db));
  link.stall();
  work = {};
  CHECK_THROWS_AS(await(io, execute(db, "select 1")), connection_error);
}

}  // namespace
}  // namespace pgflume::test
