#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <string_view>
#include <utility>

#include <pgflume/asio/async_connection.hpp>
#include <pgflume/detail/asio/acquire_operation.hpp>

namespace pgflume {

/// A pool keeps its own copy.
struct pool_options {
  /// The most connections that are open at once. They are made as they are needed.
  std::size_t max_size = 10;
  connection_options connection{};
};

/// A connection on loan, which goes back to its pool when this is destroyed. It may outlive the
/// pool. Nothing of its session, such as a setting or a prepared statement, reaches the next lease.
class pooled_connection {
 public:
  pooled_connection() = default;

  /// False if default-constructed or moved from. The other two then throw `usage_error`.
  explicit operator bool() const noexcept { return seat_ != nullptr; }
  async_connection& operator*() const {
    if (!seat_) throw usage_error{"the pooled_connection is empty"};
    return *seat_->connection;
  }
  async_connection* operator->() const { return &**this; }

 private:
  friend detail::access;
  explicit pooled_connection(std::unique_ptr<detail::pool_seat> seat) noexcept
      : seat_(std::move(seat)) {}

  std::unique_ptr<detail::pool_seat> seat_;
};

/// Lends out connections, to any thread. It must not outlive its event loop.
class connection_pool {
 public:
  using executor_type = boost::asio::any_io_executor;

  connection_pool(const executor_type& executor, std::string_view conninfo,
                  const pool_options& options = {})
      : state_(std::make_shared<detail::pool_state>(executor, conninfo, options.max_size,
                                                    options.connection)) {}
  connection_pool(const connection_pool&) = delete;
  connection_pool& operator=(const connection_pool&) = delete;
  /// Closes the idle connections. Those who wait get a `connect_error`.
  ~connection_pool() { state_->close(); }

  executor_type get_executor() const noexcept { return state_->executor; }

  /// Waits its turn for a connection that has just answered, and whose session is as new.
  /// Completes with `(std::exception_ptr, pooled_connection)`. The error is a `connect_error`, or a
  /// `cancelled_error` after terminal or partial cancellation.
  template <class Token>
  auto async_acquire(Token&& token) {
    return boost::asio::async_compose<Token, void(std::exception_ptr, pooled_connection)>(
        detail::acquire_operation<pooled_connection>{state_}, token, state_->executor);
  }

 private:
  std::shared_ptr<detail::pool_state> state_;
};

}  // namespace pgflume
