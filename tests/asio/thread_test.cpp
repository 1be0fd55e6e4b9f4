#include <future>
#include <thread>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/use_future.hpp>

#include "asio/operations.hpp"
#include "support/catch.hpp"

namespace pgflume::test {
namespace {

constexpr int rounds = 12;
constexpr int rows_per_round = 2000;

// Without a strand, so that its cleanups run beside it on other threads.
asio::awaitable<int> use_pool(connection_pool& pool) {
  int rows = 0;
  const row_callback count = [&](row_view) { ++rows; };
  const query some{"select generate_series(1, $1::int)", rows_per_round};
  const query endless{endless_rows};
  for (int round = 0; round < rounds; ++round) {
    const pooled_connection db = co_await pool.async_acquire(asio::use_awaitable);
    const async_transaction dropped = co_await db->async_begin(asio::use_awaitable);
    co_await db->async_for_each(some, count, asio::use_awaitable);
    if (round % 3 == 0) co_await db->async_stream(endless, asio::use_awaitable);
  }
  co_return rows;
}

// Catch's assertions are for the main thread only, so outcomes travel in futures.
struct threaded_loop {
  threaded_loop() {
    for (int count = 0; count < 4; ++count) threads.emplace_back([this] { io.run(); });
  }

  asio::io_context io;
  std::vector<std::jthread> threads;
  asio::executor_work_guard<asio::io_context::executor_type> busy{io.get_executor()};
};

TEST_CASE("coroutines on several threads share a pool", "[threads]") {
  threaded_loop loop;
  connection_pool pool{loop.io.get_executor(),
                       shared_server().conninfo(GENERATE(route::unix_socket, route::tls)),
                       {.max_size = 3}};
  std::vector<std::future<int>> users(6);
  for (auto& user : users) user = asio::co_spawn(loop.io, use_pool(pool), asio::use_future);
  for (auto& user : users) CHECK(user.get() == rounds * rows_per_round);
}

TEST_CASE("another thread may look at, cancel and close a running connection", "[threads]") {
  threaded_loop loop;
  async_connection db{loop.io.get_executor()};
  for (int round = 0; round < rounds; ++round) {
    db.async_connect(shared_server().conninfo(), asio::use_future).get();
    for (const bool closing : {false, true}) {
      auto running =
          db.async_execute(round % 2 == 0 ? endless_rows : endless_sleep, asio::use_future);
      std::this_thread::sleep_for(std::chrono::microseconds{100 * round});
      CHECK(db.state() == connection_state::busy);
      CHECK(db.reported_setting("server_version"));
      db.on_notice([](const diagnostic&) {});
      closing ? db.close() : db.cancel();
      CHECK_THROWS_AS(running.get(), error);
      CHECK(db.state() == (closing ? connection_state::closed : connection_state::idle));
    }
  }
}

}  // namespace
}  // namespace pgflume::test
