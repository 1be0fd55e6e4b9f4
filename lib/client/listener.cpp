#include <pgflume/listener.hpp>

#include <exception>
#include <memory>
#include <utility>

#include "client/background_login.hpp"

namespace pgflume {
namespace {

/// Gives nothing after a stop.
std::optional<connection> connect_unless_stopped(const detail::listener_policy& policy,
                                                 const std::stop_token& stop) {
  const auto login = detail::start_login(
      [conninfo = policy.conninfo(), options = policy.connecting()](auto& made) {
        made = std::make_shared<detail::engine>(conninfo, options);
      });
  const std::stop_callback on_stop{stop, [&] { login->waiter.wake(); }};
  login->waiter.wait_until(thread_waiter::clock::time_point::max());
  if (!login->has_ended) return std::nullopt;
  return detail::access::make<connection>(login->take());
}

}  // namespace

listener::listener(std::string_view conninfo, const std::vector<std::string>& channels,
                   const listener_options& options)
    : policy_(std::string{conninfo}, channels, options) {}

std::optional<listener_event> listener::next(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::optional<notification> received;
    try {
      received = take_step(stop);
    } catch (...) {
      if (stop.stop_requested()) break;
      db_.reset();
      return policy_.failed(std::current_exception());
    }
    if (stop.stop_requested()) break;
    if (auto event = policy_.succeeded(std::move(received))) return event;
  }
  db_.reset();
  policy_.stopped();
  return std::nullopt;
}

std::optional<notification> listener::take_step(const std::stop_token& stop) {
  using detail::listener_step;
  if (policy_.step() == listener_step::pause) {
    pause_unless_stopped(policy_.time_left(), stop);
  } else if (!db_) {
    db_ = connect_unless_stopped(policy_, stop);
  } else {
    // A cancel that comes just before the wait is remembered, and ends it.
    const std::stop_callback on_stop{stop, [&db = *db_] { db.cancel(); }};
    if (policy_.step() == listener_step::wait)
      return db_->wait_for_notification(policy_.time_left());
    db_->execute_script(policy_.script());
  }
  return std::nullopt;
}

}  // namespace pgflume
