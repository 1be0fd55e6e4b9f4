#pragma once

#include <exception>
#include <memory>
#include <utility>

#include <pgflume/detail/asio/operation.hpp>
#include <pgflume/detail/asio/pool_state.hpp>
#include <pgflume/detail/asio/query_jobs.hpp>

namespace pgflume::detail {

/// Waits for a seat, then resets an idle connection, and makes a new one unless that answers. The
/// others are left alone: after a failover, each could take seconds to fail.
template <class Lease>
class acquire_operation {
 public:
  explicit acquire_operation(std::shared_ptr<pool_state> pool) noexcept : pool_(std::move(pool)) {}

  /// The start, and the end of the wait for a seat.
  template <class Self>
  void operator()(Self& self, boost::system::error_code /*why*/ = {}) {
    if (seat_) return try_next(self);
    enable_cancellation(self);
    seat_ = std::make_unique<pool_seat>(pool_);
    if (seat_->place) return waiter::park(seat_->place, std::move(self));
    const asio::any_io_executor executor = pool_->executor;
    asio::post(executor, std::move(self));
  }

  /// An idle connection has been tried.
  template <class Self>
  void operator()(Self& self, const std::exception_ptr& failure, const summary& /*reset*/) {
    if (!failure && seat_->connection->state() == connection_state::idle)
      return complete(self, nullptr);
    if (!is_cancelled(self)) seat_->connection.reset();
    try_next(self);
  }

  /// A new one has been made.
  template <class Self>
  void operator()(Self& self, std::exception_ptr failure) {
    complete(self, std::move(failure));
  }

 private:
  template <class Self>
  void try_next(Self& self) {
    try {
      if (is_cancelled(self)) throw_cancelled("the wait for a pooled connection was cancelled");
      if (pool_->is_closed()) throw connect_error{"the connection pool has been destroyed"};
      if (!std::exchange(has_tried_idle_, true)) seat_->connection = pool_->take_idle();
      if (!seat_->connection) seat_->connection.emplace(pool_->executor);
    } catch (...) {
      return complete(self, std::current_exception());
    }
    const pool_state& pool = *pool_;
    async_connection& db = *seat_->connection;
    if (!db.is_open()) return db.async_connect(pool.conninfo, pool.options, std::move(self));
    // The round trip also shows that the server is still there.
    const query clear = query{"discard all"}.with_timeout(pool.options.cancel_timeout);
    launch(access::state(db), std::make_unique<request_job>(purpose::reset, clear),
           std::move(self));
  }

  template <class Self>
  void complete(Self& self, std::exception_ptr failure) {
    if (failure) seat_.reset();
    Lease lease = access::make<Lease>(std::move(seat_));
    self.complete(std::move(failure), std::move(lease));
  }

  std::shared_ptr<pool_state> pool_;
  std::unique_ptr<pool_seat> seat_;
  bool has_tried_idle_ = false;
};

}  // namespace pgflume::detail
