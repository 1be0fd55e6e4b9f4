#pragma once

#include <chrono>
#include <ctime>
#include <memory>
#include <optional>

#include "io/canceller.hpp"
#include "io/coalescer.hpp"
#include "session/machine.hpp"

namespace pgflume::io {

/// Times one query: turns its timeout and the user's cancel into inputs of the machine, repeats
/// the cancel request, and gives up on a server that does not answer.
class watchdog {
 public:
  static constexpr clock::time_point never = clock::time_point::max();

  watchdog(std::chrono::milliseconds cancel_timeout, std::shared_ptr<wakeup> signal)
      : canceller_(std::make_shared<canceller>(std::move(signal))),
        cancel_timeout_(cancel_timeout) {}

  /// Starts the clock of a query's timeout.
  void start(std::optional<std::chrono::milliseconds> timeout) noexcept;
  /// Cancel requests are for what is sent next. The argument is as for `canceller::arm`.
  void aim_at(PGconn* connection) noexcept;
  /// Replaces the timeout with one that closes the connection, with no wait for a cancel.
  void close_after(std::chrono::milliseconds limit) noexcept;
  /// Does what is due. Throws `connection_error` when a cancel has gone unanswered for too long.
  void check(session::machine& protocol) {
    if (deadline_ != never || give_up_ != never || canceller_->interrupted() ||
        protocol.outcome().cancel_wanted) {
      act(protocol);
    }
  }
  /// When `check()` has work again, if nothing wakes the driver before.
  clock::time_point next_check() const noexcept;

  /// After the query: until when to wait for a cancel request that is still on its way.
  clock::time_point patience() noexcept;

  std::chrono::milliseconds cancel_timeout() const noexcept { return cancel_timeout_; }
  canceller& cancels() const noexcept { return *canceller_; }

 private:
  void act(session::machine& protocol);

  std::shared_ptr<canceller> canceller_;
  std::chrono::milliseconds cancel_timeout_;
  clock::time_point deadline_ = never;
  clock::time_point next_request_ = never;
  clock::time_point give_up_ = never;
  clock::duration request_gap_{};
  bool closes_at_deadline_ = false;
};

/// What ends a wait, besides the engine's wake-up descriptor.
struct wait_condition {
  bool readable = false;
  bool writable = false;
  clock::time_point until = watchdog::never;
};

inline timespec to_timespec(std::chrono::nanoseconds time) noexcept {
  return {time.count() / std::nano::den, time.count() % std::nano::den};
}

}  // namespace pgflume::io
