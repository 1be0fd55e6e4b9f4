#pragma once

#include <libpq-fe.h>

#include <atomic>
#include <memory>
#include <mutex>

#include "io/wakeup.hpp"

namespace pgflume::io {

/// Sends cancel requests, each on a thread of its own since libpq blocks for it, and keeps them
/// from hitting a later query. All of it is thread-safe.
class canceller : public std::enable_shared_from_this<canceller> {
 public:
  explicit canceller(std::shared_ptr<wakeup> signal) noexcept : wakeup_(std::move(signal)) {}

  /// A query starts on this connection, which must live until `disarm()`. Null is for a wait, in
  /// which the server has nothing to cancel.
  void arm(PGconn* connection) noexcept;
  /// The query is over. The next must not start while `in_flight()`, whose end is signalled.
  void disarm() noexcept;

  /// The user's cancel: marks the query, sends a request and wakes the driver. Between two queries
  /// only the mark is set, and it stays until `forget()`.
  void interrupt() noexcept;
  bool interrupted() const noexcept { return interrupted_.load(); }
  void forget() noexcept { interrupted_ = false; }

  /// Sends a request unless one is on its way. One that cannot be sent is lost like one that the
  /// server ignores: the caller repeats it, and gives up in the end.
  void send() noexcept;
  /// For a connection that is closing, and so has no later query to hit: sends two more requests
  /// within a second, since a backend ignores one that comes before it has begun the query.
  void send_again_later() noexcept;
  bool in_flight() const noexcept { return in_flight_.load(); }

  wakeup& signal() const noexcept { return *wakeup_; }

 private:
  void send_locked() noexcept;

  detail::process_mark process_;
  std::mutex mutex_;
  PGconn* target_ = nullptr;
  std::atomic<bool> interrupted_ = false;
  std::atomic<bool> in_flight_ = false;
  std::shared_ptr<wakeup> wakeup_;
};

}  // namespace pgflume::io
