#include <optional>

#include "asio/operations.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/eventually.hpp"

namespace pgflume::test {
namespace {

enum class task { connect, for_each, open, next, begin, commit, execute_many, after_cleanup };

#define EVERY_TASK                                                                           \
  GENERATE(task::connect, task::for_each, task::open, task::next, task::begin, task::commit, \
           task::execute_many, task::after_cleanup)

constexpr const char* few_batches =
    "select repeat('x', 9000), pg_sleep(0.002) from generate_series(1, 3)";

std::string conninfo() { return shared_server().conninfo() + " application_name=interrupted"; }

// All that a program would hold while one operation runs.
struct scene {
  scene(asio::io_context& io, task chosen) : db(std::in_place, io.get_executor()) {
    observer().execute_script("create table if not exists written (n int); delete from written");
    running = start(io, chosen);
  }

  std::shared_ptr<operation> start(asio::io_context& io, task chosen) {
    if (chosen == task::connect) return connect(*db, conninfo());
    await(io, connect(*db, conninfo()));
    if (chosen == task::for_each) return for_each(*db, few_batches, [](row_view) {});
    if (chosen == task::open) return stream(*db, endless_rows);
    if (chosen == task::begin) return begin(*db);
    if (chosen == task::execute_many)
      return execute_many(*db, "insert into written values ($1)", std::vector<int>(3, 1));
    if (chosen == task::next) {
      rows = await(io, stream(*db, few_batches));
      return next(rows);
    }
    work = await(io, begin(*db));
    await(io, execute(*db, "insert into written values (1), (1), (1)"));
    if (chosen == task::commit) return commit(work);
    await(io, stream(*db, few_batches));
    work = {};
    return execute(*db, "select 1");
  }

  // Says whether the operation is still suspended afterwards.
  bool run_handlers(asio::io_context& io, int count) const {
    for (; count > 0 && !running->done; --count) step(io);
    return !running->done;
  }

  std::optional<async_connection> db;
  async_transaction work;
  view_range rows;
  std::shared_ptr<operation> running;
};

void finish(asio::io_context& io, const operation& running) {
  while (!running.done) step(io);
  if (running.failure) std::rethrow_exception(running.failure);
}

bool server_forgets_the_client() {
  return eventually([] {
    return observer()
        .fetch("select from pg_stat_activity where application_name = 'interrupted'")
        .empty();
  });
}

TEST_CASE("cancelling at any suspension point leaves a ready connection", "[interruption]") {
  const task chosen = EVERY_TASK;
  const bool by_signal = GENERATE(true, false);
  int cancellations = 0;
  for (int handlers = 0;; ++handlers) {
    CAPTURE(chosen, by_signal, handlers);
    asio::io_context io;
    scene now{io, chosen};
    if (!now.run_handlers(io, handlers)) break;
    by_signal ? now.running->signal.emit(asio::cancellation_type::partial) : now.db->cancel();
    bool had_effect = true;
    try {
      finish(io, *now.running);
    } catch (const cancelled_error& stopped) {
      ++cancellations;
      had_effect = stopped.outcome() == statement_outcome::completed;
      if (chosen == task::connect) await(io, connect(*now.db, conninfo()));
    }
    now.running.reset();
    now.rows = {};
    now.work = {};
    const bool wrote = had_effect && (chosen == task::commit || chosen == task::execute_many);
    CHECK(await(io, fetch_text(*now.db, "select count(*) from written")) == (wrote ? "3" : "0"));
    CHECK(now.db->state() == connection_state::idle);
  }
  CHECK(cancellations > 0);
}

TEST_CASE("a second operation at any suspension point spares the first", "[interruption]") {
  const task chosen = EVERY_TASK;
  for (int handlers = 0;; ++handlers) {
    CAPTURE(chosen, handlers);
    asio::io_context io;
    scene now{io, chosen};
    if (!now.run_handlers(io, handlers)) break;
    const auto second = execute(*now.db, "select 2");
    second->signal.emit(asio::cancellation_type::terminal);
    CHECK(mentions(thrown_by<usage_error>([&] { await(io, second); }), "busy"));
    CHECK_NOTHROW(finish(io, *now.running));
  }
}

TEST_CASE("a connection can be destroyed at any suspension point", "[interruption]") {
  const task chosen = EVERY_TASK;
  for (int handlers = 0;; ++handlers) {
    CAPTURE(chosen, handlers);
    asio::io_context io;
    scene now{io, chosen};
    if (!now.run_handlers(io, handlers)) break;
    now.db.reset();
    CHECK_THROWS_AS(finish(io, *now.running), connection_error);
    REQUIRE(server_forgets_the_client());
  }
}

TEST_CASE("the loop can be stopped and destroyed at any suspension point", "[interruption]") {
  const task chosen = EVERY_TASK;
  const bool owned_by_loop = GENERATE(true, false);
  for (int handlers = 0;; ++handlers) {
    CAPTURE(chosen, owned_by_loop, handlers);
    std::optional<asio::io_context> io{std::in_place};
    auto now = std::make_shared<scene>(*io, chosen);
    if (!now->run_handlers(*io, handlers)) break;
    const std::weak_ptr<operation> watched = now->running;
    io->stop();
    if (owned_by_loop) asio::post(*io, [now] {});  // As a suspended coroutine would own it.
    now.reset();
    io.reset();
    CHECK(watched.expired());
    REQUIRE(server_forgets_the_client());
  }
}

}  // namespace
}  // namespace pgflume::test
