#include <pgflume/listener.hpp>

#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>

#include <pgflume/error.hpp>

#include "io/background.hpp"

namespace pgflume {
namespace {

/// After a stop, the last owner is the thread that logs in, which then closes the connection.
struct stoppable_login {
  std::mutex mutex;
  std::condition_variable_any ended;
  std::optional<connection> made;
  std::exception_ptr failure;
};

/// Logs in on another thread, since libpq cannot be interrupted. Gives nothing after a stop.
std::optional<connection> connect_unless_stopped(const detail::listener_policy& policy,
                                                 const std::stop_token& stop) {
  const auto login = std::make_shared<stoppable_login>();
  const auto log_in = [login, conninfo = policy.conninfo(), options = policy.connecting()] {
    try {
      connection made{conninfo, options};
      const std::lock_guard lock{login->mutex};
      login->made = std::move(made);
    } catch (...) {
      const std::lock_guard lock{login->mutex};
      login->failure = std::current_exception();
    }
    login->ended.notify_one();
  };
  io::run_login_in_background(log_in);
  std::unique_lock lock{login->mutex};
  login->ended.wait(lock, stop, [&] { return login->made || login->failure; });
  if (login->failure) std::rethrow_exception(std::exchange(login->failure, nullptr));
  return std::exchange(login->made, std::nullopt);
}

void pause_unless_stopped(std::chrono::milliseconds length, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait_for(lock, stop, length, [] { return false; });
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
