#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <functional>

#include "asio/drivers.hpp"
#include "asio/operations.hpp"
#include "support/catch.hpp"

namespace pgflume::test {
namespace {

using namespace std::chrono_literals;

bool is_refused(const std::function<void()>& use) {
  try {
    use();
  } catch (const connection_error& refusal) {
    return std::string_view{refusal.what()}.find("fork") != std::string_view::npos;
  }
  return false;
}

TEST_CASE("a forked child cannot use or harm what it inherits", "[fork]") {
  const api kind = GENERATE(api::blocking, api::asio);
  const std::string conninfo = shared_server().conninfo(GENERATE(route::unix_socket, route::tls));
  auto db = make_driver(kind, conninfo);
  auto pool = make_pool(kind, conninfo, {.max_idle_time = 1h});
  auto lease = pool->acquire();
  const std::string idle_pid = pool->acquire()->text(own_pid);
  guard work = db->begin();
  db->execute("create temp table kept ()");
  connection streaming{conninfo};
  std::optional<row_range<int>> rows = streaming.stream<int>("select generate_series(1, 200000)");

  const pid_t child = ::fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    ::alarm(60);
    const bool refuses = is_refused([&] { db->text("select 1"); }) &&
                         is_refused([&] { lease->text("select 1"); }) &&
                         is_refused([&] { pool->acquire(); }) && is_refused([&] { rows->begin(); });
    db->cancel();
    work = {};
    rows.reset();
    streaming.close();
    lease.reset();
    // The drivers' event loops are Asio's to end, which takes its own notice of a fork.
    if (kind == api::blocking) {
      pool.reset();
      db.reset();
    }
    ::_exit(refuses && connection{conninfo}.fetch_value<int>("select 7") == 7 ? 0 : 1);
  }
  int status = -1;
  REQUIRE(::waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  CHECK(db->text("select count(*) from kept") == "0");
  work.keep();
  CHECK(lease->text("select 1") == "1");
  CHECK(pool->acquire()->text(own_pid) == idle_pid);
  CHECK(std::ranges::distance(*rows) == 200'000);
}

TEST_CASE("a child's end of an Asio connection or pool leaves the parent's loop alone", "[fork]") {
  asio::io_context io;
  std::optional<async_connection> db{std::in_place, io.get_executor()};
  await(io, connect(*db, shared_server().conninfo()));
  std::optional<connection_pool> pool{std::in_place, io.get_executor(), shared_server().conninfo(),
                                      pool_options{.max_idle_time = 1h}};
  await(io, acquire(*pool));
  const pid_t child = ::fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    ::alarm(60);
    db.reset();
    pool.reset();
    ::_exit(0);
  }
  int status = -1;
  REQUIRE(::waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  CHECK(await(io, fetch_text(*db, "select pg_sleep(0.01)::text || 1")) == "1");
  const pooled_connection lease = await(io, acquire(*pool));
  CHECK(await(io, fetch_text(*lease, "select 1")) == "1");
  CHECK(pool->counters().opened == 1);
}

}  // namespace
}  // namespace pgflume::test
