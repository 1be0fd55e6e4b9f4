#include "io/watchdog.hpp"

#include <algorithm>

#include <pgflume/error.hpp>

namespace pgflume::io {
namespace {

using namespace std::chrono_literals;
using session::stop_reason;

// The rest of a small result arrives sooner than a cancel request could, and for less.
constexpr clock::duration wait_after_leaving = 2ms;
// A backend ignores a cancel that arrives between two messages, so it is repeated.
constexpr clock::duration first_request_gap = 50ms;
constexpr clock::duration longest_request_gap = 1s;

// `limit` from now, without overflow for a limit that means "for ever".
clock::time_point from_now(std::chrono::milliseconds limit) noexcept {
  constexpr std::chrono::milliseconds century = std::chrono::years{100};
  return clock::now() + std::clamp(limit, 0ms, century);
}

}  // namespace

void watchdog::start(std::optional<std::chrono::milliseconds> timeout) noexcept {
  deadline_ = timeout ? from_now(*timeout) : never;
  closes_at_deadline_ = false;
}

void watchdog::close_after(std::chrono::milliseconds limit) noexcept {
  deadline_ = from_now(limit);
  closes_at_deadline_ = true;
}

void watchdog::aim_at(PGconn* connection) noexcept {
  next_request_ = give_up_ = never;
  request_gap_ = first_request_gap;
  canceller_->arm(connection);
}

void watchdog::act(session::machine& protocol) {
  if (canceller_->interrupted()) protocol.stop(stop_reason::cancelled);
  if (deadline_ != never && clock::now() >= deadline_) {
    if (closes_at_deadline_) throw connection_error{"the server did not answer in time"};
    protocol.stop(stop_reason::timed_out);
    deadline_ = never;
  }
  if (give_up_ == never && !protocol.wants_cancel()) return;

  const clock::time_point now = clock::now();
  const stop_reason reason = protocol.outcome().stop;
  if (give_up_ == never) {
    give_up_ = from_now(cancel_timeout_);
    next_request_ = now;
    if (reason == stop_reason::left_early) next_request_ += wait_after_leaving;
    if (reason == stop_reason::cancelled) next_request_ += first_request_gap;  // One has gone.
  }
  if (now >= next_request_) {
    if (protocol.wants_cancel()) canceller_->send();
    next_request_ = now + request_gap_;
    request_gap_ = std::min(2 * request_gap_, longest_request_gap);
  }
  if (now >= give_up_) {
    throw connection_error{
        std::string{reason == stop_reason::timed_out ? "the query reached its timeout and " : ""} +
        "the server did not answer a cancel request within " +
        std::to_string(cancel_timeout_.count()) + " ms, so the connection was closed"};
  }
}

clock::time_point watchdog::next_check() const noexcept {
  return std::min({deadline_, next_request_, give_up_});
}

clock::time_point watchdog::patience() noexcept {
  if (give_up_ == never) give_up_ = from_now(cancel_timeout_);
  return give_up_;
}

}  // namespace pgflume::io
