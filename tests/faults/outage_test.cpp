// The server, the link or the process itself goes away under running work.
#include <csignal>
#include <cstdlib>
#include <future>
#include <list>
#include <thread>

#include "faults/drivers.hpp"
#include "faults/fixture.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/eventually.hpp"
#include "support/proxy.hpp"

namespace pgflume::test {
namespace {

using namespace std::chrono_literals;

cargo endless_cargo() {
  return {INT64_MAX, {}, [] { std::this_thread::sleep_for(20ms); }};
}

/// Endless reads and loads through both drivers and both programs, plain and over TLS.
class traffic {
 public:
  traffic(fault_fixture& with, const std::function<std::string(route)>& conninfo) : with_(with) {
    for (const route way : {route::tcp, route::tls}) {
      const std::string named = conninfo(way) + " application_name=traffic";
      for (const api kind : {api::blocking, api::asio}) {
        start(kind, named, [](driver& db) { db.read(mode::for_each, endless_query, [](auto) {}); });
        start(kind, named, [](driver& db) { db.load("loaded", endless_cargo()); });
      }
      programs_.emplace_back(with.rowdump(named, endless_query));
      std::vector<std::string> load = with.rowload(named);
      load.back() = "-Fcsv";
      load.insert(load.begin(), {"bash", "-c", slow_pipe, "bash"});
      programs_.emplace_back(load);
    }
    CHECK(eventually(
        [&] {
          return with.sessions("traffic", "active copy%") == 6 &&
                 with.sessions("traffic", "active select repeat%") == 6;
        },
        120s));
  }

  void check_all_fail() {
    for (std::future<bool>& each : calls_) CHECK(each.get());
    for (process& program : programs_) {
      const process_result ended = program.wait();
      CAPTURE(ended.err);
      CHECK(ended.status == 1);
      CHECK(ended.err.find("connection") != std::string::npos);
    }
    CHECK(with_.has_no_output());
  }

 private:
  static constexpr const char* slow_pipe =
      "while printf '%s,bolt\\n' {1000000..1005000}; do sleep 0.05; done | \"$@\" -";

  void start(api kind, const std::string& conninfo, const std::function<void(driver&)>& work) {
    calls_.push_back(std::async(std::launch::async, [=] {
      const auto db = make_driver(kind, conninfo);
      thrown_by<connection_error>([&] { work(*db); });
      return db->state() == connection_state::closed;
    }));
  }

  fault_fixture& with_;
  std::vector<std::future<bool>> calls_;
  std::list<process> programs_;
};

TEST_CASE_METHOD(fault_fixture, "all work fails when its server goes", "[outage]") {
  traffic running{*this, [](route way) { return shared_server().conninfo(way); }};
  SECTION("the backends are killed") {
    observer().execute(
        "select pg_terminate_backend(pid) from pg_stat_activity where application_name = "
        "'traffic'");
  }
  SECTION("the server restarts") {
    observer().close();
    shared_server().restart();
  }
  running.check_all_fail();
  CHECK(take_loaded() == 0);
}

TEST_CASE_METHOD(fault_fixture, "libpq's TCP options end all work on a dead link", "[outage]") {
  {
    proxy link{shared_server()};
    traffic running{*this, [&](route way) {
                      return link.conninfo(way) +
                             " keepalives_idle=1 keepalives_interval=1 tcp_user_timeout=1500";
                    }};
    link.vanish();
    running.check_all_fail();
  }
  CHECK(take_loaded() == 0);
}

TEST_CASE_METHOD(fault_fixture, "a timeout fires on a stalled link", "[outage]") {
  const api kind = GENERATE(api::blocking, api::asio);
  const route way = GENERATE(route::tcp, route::tls);
  const bool loads = GENERATE(false, true);
  {
    proxy link{shared_server()};
    const auto db = make_driver(kind, link.conninfo(way), {.cancel_timeout = 50ms});
    // On a loaded machine the timeout may come before the stall, and the error is then another.
    const auto failure = thrown_by<error>([&] {
      if (loads) db->load("loaded", {INT64_MAX, {200ms}, [&] { link.stall(); }});
      db->read(mode::stream, query{endless_query}.with_timeout(100ms), [&](auto) { link.stall(); });
    });
    CHECK(mentions(failure, "timeout"));
    CHECK(db->state() != connection_state::busy);
  }
  CHECK(take_loaded() == 0);
}

TEST_CASE_METHOD(fault_fixture, "what is dropped on a stalled link does not hang", "[outage]") {
  proxy link{shared_server()};
  const auto db =
      make_driver(GENERATE(api::blocking, api::asio), link.conninfo(), {.cancel_timeout = 50ms});
  const auto stall_and_throw = [&](auto...) {
    link.stall();
    throw std::range_error{"the caller's own"};
  };
  SECTION("a range") {
    CHECK_THROWS_AS(db->read(mode::stream, endless_query, stall_and_throw), std::range_error);
  }
  SECTION("a load") {
    CHECK_THROWS_AS(db->load("loaded", {1, {}, stall_and_throw}), std::range_error);
  }
  SECTION("a transaction") { CHECK_THROWS_AS(db->transact(stall_and_throw), std::range_error); }
  CHECK(db->state() == connection_state::closed);
}

// The next test runs this one as a program of its own.
TEST_CASE("victim", "[.]") {
  const char* conninfo = std::getenv("PGFLUME_VICTIM");
  REQUIRE(conninfo != nullptr);
  const auto load = [&](api kind) { make_driver(kind, conninfo)->load("loaded", endless_cargo()); };
  const std::jthread other{load, api::asio};
  load(api::blocking);
}

TEST_CASE_METHOD(fault_fixture, "a program that dies of a signal loads nothing", "[outage]") {
  const int number = GENERATE(SIGINT, SIGTERM, SIGKILL);
  process victim{
      {"env", "--default-signal", std::filesystem::read_symlink("/proc/self/exe"), "victim"},
      {.environment = {
           {"PGFLUME_VICTIM", shared_server().conninfo() + " application_name=victim"}}}};
  REQUIRE(eventually([&] {
    return sessions("victim", "active copy%") == 2 &&
           observer().fetch_value<bool>("select pg_relation_size('loaded') > 0");
  }));
  victim.signal(number);
  CHECK(victim.wait().signal == number);
  CHECK(take_loaded() == 0);
  CHECK(eventually([&] { return sessions("victim") == 0; }));
}

}  // namespace
}  // namespace pgflume::test
