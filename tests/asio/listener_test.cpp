// The blocking listener and the Asio one, through the same cases.

#include <chrono>
#include <future>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/io_context.hpp>

#include <pgflume/asio.hpp>

#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/proxy.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

using namespace std::chrono_literals;
using event_kind = listener_event_kind;

/// How an `async_next` has completed.
struct next_outcome {
  auto handler() {
    return [this](std::exception_ptr thrown, std::optional<listener_event> given) {
      is_complete = true;
      failure = std::move(thrown);
      event = std::move(given);
    };
  }
  std::optional<listener_event> get() const {
    if (!is_complete) throw std::logic_error{"the operation has not completed"};
    if (failure) std::rethrow_exception(failure);
    return event;
  }

  bool is_complete = false;
  std::exception_ptr failure;
  std::optional<listener_event> event;
};

void run_to_the_end(boost::asio::io_context& loop) {
  loop.restart();
  loop.run();
}

class either_listener {
 public:
  either_listener(bool is_async, const std::string& conninfo, const listener_options& options = {},
                  const std::vector<std::string>& channels = {"jobs"}) {
    const std::string named = conninfo + " application_name=listener";
    if (is_async) {
      async_.emplace(loop_.get_executor(), named, channels, options);
    } else {
      blocking_.emplace(named, channels, options);
    }
  }

  std::optional<listener_event> next(const std::stop_token& stop) {
    if (blocking_) return blocking_->next(stop);
    next_outcome outcome;
    async_.value().async_next(stop, outcome.handler());
    run_to_the_end(loop_);
    return outcome.get();
  }
  listener_event expect(event_kind kind) {
    listener_event event = next({}).value();
    CAPTURE(event.reason);
    REQUIRE(event.kind == kind);
    return event;
  }
  /// Whether a `next` ends with no event, if another thread asks for that once `is_due`.
  template <class Condition>
  bool stops_once(Condition is_due) {
    std::stop_source stopping;
    auto ending = std::async(std::launch::async, [&] { return next(stopping.get_token()); });
    CHECK(eventually(is_due));
    stopping.request_stop();
    return !ending.get();
  }

 private:
  boost::asio::io_context loop_;
  std::optional<listener> blocking_;
  std::optional<async_listener> async_;
};

std::string listener_sessions(const std::string& what, const std::string& condition = "true") {
  return shared_server().psql("select " + what +
                              " from pg_stat_activity where application_name = 'listener' and " +
                              condition);
}

TEST_CASE("a listener hears its exact channels, in order", "[listener]") {
  const std::string odd = "Odd \"name\"; select 1";
  either_listener jobs{
      GENERATE(false, true), shared_server().conninfo(), {.check_interval = 1ms}, {"jobs", odd}};
  jobs.expect(event_kind::listening);
  // The notifications come during waits and during checks.
  const std::jthread sending{[&] {
    connection db{shared_server().conninfo()};
    for (int number = 0; number < 100; ++number) {
      db.execute({"select pg_notify('Jobs', ''), pg_notify($1, $2), pg_sleep(0.001)",
                  number % 2 == 0 ? "jobs" : odd, std::to_string(number)});
    }
  }};
  for (int number = 0; number < 100; ++number) {
    const notification received = jobs.expect(event_kind::notified).received;
    CHECK(received.channel == (number % 2 == 0 ? "jobs" : odd));
    CHECK(received.payload == std::to_string(number));
  }
}

TEST_CASE("a listener listens again after its backend is killed", "[listener]") {
  either_listener jobs{GENERATE(false, true), shared_server().conninfo(), {.first_pause = 2ms}};
  jobs.expect(event_kind::listening);
  for (int round = 0; round < 3; ++round) {
    listener_sessions("pg_terminate_backend(pid)");
    const listener_event lost = jobs.expect(event_kind::failed);
    CHECK_THROWS_AS(std::rethrow_exception(lost.error), connection_error);
    CHECK(lost.pause <= 2ms);
    shared_server().psql("notify jobs, 'missed'");
    jobs.expect(event_kind::listening);
    shared_server().psql("notify jobs, 'heard'");
    CHECK(jobs.expect(event_kind::notified).received.payload == "heard");
  }
}

TEST_CASE("a listener outlives a restart, and says why it cannot connect", "[listener]") {
  const server own;
  for (const bool is_async : {false, true}) {
    const std::string database = is_async ? "late_async" : "late_blocking";
    either_listener jobs{
        is_async, own.conninfo(route::tls, database), {.first_pause = 4ms, .longest_pause = 20ms}};
    for (const auto bound : {4ms, 8ms, 16ms, 20ms, 20ms}) {
      const listener_event refused = jobs.expect(event_kind::failed);
      CHECK(refused.reason.find(database + "\" does not exist") != std::string::npos);
      CHECK_THROWS_AS(std::rethrow_exception(refused.error), connect_error);
      CHECK((refused.pause >= bound / 2 && refused.pause <= bound));
    }
    own.psql("create database " + database);
    jobs.expect(event_kind::listening);
    own.restart();
    CHECK(jobs.expect(event_kind::failed).pause <= 4ms);
    jobs.expect(event_kind::listening);
    own.psql("notify jobs, 'back'", "dbname=" + database);
    CHECK(jobs.expect(event_kind::notified).received.payload == "back");
  }
}

TEST_CASE("a listener notices a link that has died without a word", "[listener]") {
  proxy link{shared_server()};
  either_listener jobs{
      GENERATE(false, true),
      link.conninfo(),
      {.check_interval = 20ms, .answer_timeout = 1s, .connection = {.cancel_timeout = 50ms}}};
  jobs.expect(event_kind::listening);
  link.stall();
  CHECK_THROWS_AS(std::rethrow_exception(jobs.expect(event_kind::failed).error), connection_error);
  // A login that gets no answer ends too.
  CHECK_THROWS_AS(std::rethrow_exception(jobs.expect(event_kind::failed).error), connect_error);
}

// Each wait is far longer than the suite's own limit, so only the stop can end it.
TEST_CASE("a stop ends whatever a listener is doing", "[listener]") {
  const bool is_async = GENERATE(false, true);
  const auto never = std::chrono::milliseconds::max();
  listener_options patient{never, never, never, never, {.cancel_timeout = 50ms}};
  const auto after_a_moment = [] {
    std::this_thread::sleep_for(50ms);
    return true;
  };
  SECTION("waiting, at any moment") {
    either_listener jobs{is_async, shared_server().conninfo(), patient};
    for (int round = 0; round < 20; ++round) {
      jobs.expect(event_kind::listening);
      CHECK(jobs.stops_once([&] { return round != 0 || after_a_moment(); }));
    }
    CHECK(eventually([] { return listener_sessions("count(*)") == "0\n"; }));
  }
  SECTION("pausing") {
    either_listener jobs{is_async, shared_server().conninfo(route::tcp, "absent"), patient};
    jobs.expect(event_kind::failed);
    CHECK(jobs.stops_once(after_a_moment));
  }
  SECTION("connecting") {
    proxy link{shared_server()};
    link.stall();
    either_listener jobs{is_async, link.conninfo(), patient};
    CHECK(jobs.stops_once(after_a_moment));
  }
  SECTION("checking a dead link") {
    proxy link{shared_server()};
    patient.check_interval = 1ms;
    either_listener jobs{is_async, link.conninfo(), patient};
    jobs.expect(event_kind::listening);
    link.replace_after(0, "");
    const std::size_t sent = link.passed(sender::client);
    CHECK(jobs.stops_once([&] { return link.passed(sender::client) > sent; }));
  }
}

TEST_CASE("a listener refuses bad channels and times", "[listener]") {
  const bool is_async = GENERATE(false, true);
  CHECK_THROWS_AS(either_listener(is_async, "", {}, {}), usage_error);
  CHECK_THROWS_AS(either_listener(is_async, "", {}, {""}), usage_error);
  CHECK_THROWS_AS(either_listener(is_async, "", {.first_pause = 0ms}), usage_error);
}

TEST_CASE("an Asio listener is cancelled without loss, and runs one operation", "[listener]") {
  boost::asio::io_context loop;
  std::optional<async_listener> jobs{std::in_place, loop.get_executor(), shared_server().conninfo(),
                                     std::vector<std::string>{"jobs"}};
  const auto next = [&] {
    next_outcome outcome;
    jobs->async_next(outcome.handler());
    run_to_the_end(loop);
    return outcome.get().value();
  };
  CHECK(next().kind == event_kind::listening);

  boost::asio::cancellation_signal signal;
  next_outcome first;
  next_outcome second;
  jobs->async_next(boost::asio::bind_cancellation_slot(signal.slot(), first.handler()));
  jobs->async_next(second.handler());
  CHECK(!second.is_complete);
  loop.restart();
  loop.poll();
  CHECK_THROWS_AS(second.get(), usage_error);
  signal.emit(boost::asio::cancellation_type::terminal);
  run_to_the_end(loop);
  CHECK_THROWS_AS(first.get(), cancelled_error);

  shared_server().psql("notify jobs, 'kept'");
  CHECK(next().received.payload == "kept");

  next_outcome last;
  jobs->async_next(last.handler());
  loop.restart();
  loop.poll();
  jobs.reset();
  run_to_the_end(loop);
  CHECK(!last.get());
}

}  // namespace
}  // namespace pgflume::test
