#pragma once

#include <chrono>
#include <exception>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <pgflume/asio/async_connection.hpp>
#include <pgflume/detail/asio/acquire_operation.hpp>
#include <pgflume/pool_options.hpp>

namespace pgflume {

/// A connection on loan, which goes back to its pool when this is destroyed. It may outlive the
/// pool. By default, all that it leaves in its session, such as a role or a lock, is cleared
/// then.
class pooled_connection {
 public:
  pooled_connection() = default;

  /// False if default-constructed or moved from. The other two then throw `usage_error`.
  explicit operator bool() const noexcept { return seat_ != nullptr; }
  async_connection& operator*() const& { return *operator->(); }
  /// The reference would outlive the lease, and share a session with the next: name the lease.
  void operator*() const&& = delete;
  async_connection* operator->() const {
    if (!seat_) throw usage_error{"the pooled_connection is empty"};
    return &seat_->held.front().link;
  }

 private:
  friend detail::access;
  explicit pooled_connection(std::unique_ptr<detail::async_seat> seat) noexcept
      : seat_(std::move(seat)) {}

  std::unique_ptr<detail::async_seat> seat_;
};

/// Lends out connections, to any thread. It must not outlive its event loop.
class connection_pool {
 public:
  using executor_type = boost::asio::any_io_executor;

  connection_pool(const executor_type& executor, std::string_view conninfo,
                  const pool_options& options = {})
      : state_(std::make_shared<detail::pool_state>(executor, conninfo, options)) {}
  connection_pool(const connection_pool&) = delete;
  connection_pool& operator=(const connection_pool&) = delete;
  /// Closes the idle connections. Those who wait get a `connect_error`. It waits for a running
  /// hook.
  ~connection_pool() { detail::close_pool(state_); }

  executor_type get_executor() const noexcept { return state_->executor; }

  /// As `blocking_pool::acquire`. Completes with `(std::exception_ptr, pooled_connection)`. After
  /// terminal or partial cancellation, the error is a `cancelled_error`.
  template <class Token>
  auto async_acquire(std::optional<std::chrono::milliseconds> limit, Token&& token) {
    return boost::asio::async_compose<Token, void(std::exception_ptr, pooled_connection)>(
        detail::acquire_operation<pooled_connection>{state_, limit}, token, state_->executor);
  }
  template <class Token>
  auto async_acquire(Token&& token) {
    return async_acquire(std::nullopt, std::forward<Token>(token));
  }

  pool_counters counters() const { return state_->counters(); }

 private:
  std::shared_ptr<detail::pool_state> state_;
};

}  // namespace pgflume
