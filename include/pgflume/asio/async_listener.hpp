#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <pgflume/detail/asio/listen_operation.hpp>
#include <pgflume/listener_event.hpp>
#include <pgflume/listener_options.hpp>

namespace pgflume {

/// A `listener` on an Asio event loop, which it never blocks. It must not outlive the loop.
class async_listener {
 public:
  using executor_type = boost::asio::any_io_executor;

  /// As the constructor of `listener`.
  async_listener(const executor_type& executor, std::string_view conninfo,
                 const std::vector<std::string>& channels, const listener_options& options = {})
      : state_(std::make_shared<detail::listener_state>(
            executor, detail::listener_policy{std::string{conninfo}, channels, options})) {}
  async_listener(async_listener&&) noexcept = default;
  async_listener& operator=(async_listener&& other) noexcept {
    const async_listener replaced{std::move(*this)};
    state_ = std::move(other.state_);
    return *this;
  }
  /// A running operation completes as after a stop.
  ~async_listener() {
    if (state_) state_->abandon();
  }

  executor_type get_executor() const { return state()->db.get_executor(); }

  /// As `listener::next`. Completes with `(std::exception_ptr, std::optional<listener_event>)`.
  /// Terminal and partial cancellation give a `cancelled_error`, and lose no event. One operation
  /// runs at a time: a second one completes with `usage_error`.
  template <class Token>
  auto async_next(std::stop_token stop, Token&& token) {
    using signature = void(std::exception_ptr, std::optional<listener_event>);
    return boost::asio::async_compose<Token, signature>(
        detail::listen_operation{state(), std::move(stop)}, token, get_executor());
  }
  template <class Token>
  auto async_next(Token&& token) {
    return async_next(std::stop_token{}, std::forward<Token>(token));
  }

 private:
  const std::shared_ptr<detail::listener_state>& state() const {
    if (!state_) throw usage_error{"the listener has been moved from"};
    return state_;
  }

  std::shared_ptr<detail::listener_state> state_;
};

}  // namespace pgflume
