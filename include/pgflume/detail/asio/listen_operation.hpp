#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include <pgflume/asio/async_connection.hpp>
#include <pgflume/detail/asio/operation.hpp>
#include <pgflume/detail/asio/waiter.hpp>
#include <pgflume/detail/listener_policy.hpp>

namespace pgflume::detail {

/// What an `async_listener` shares with its operation.
struct listener_state {
  listener_state(const asio::any_io_executor& executor, listener_policy plan)
      : db(executor), policy(std::move(plan)) {}

  /// For the listener's destructor. An operation that has been made may start only later.
  void abandon() {
    is_abandoned = true;
    stop();
  }

  /// Ends the step that is under way. For any thread.
  void stop() {
    const std::lock_guard lock{mutex};
    is_stopped = true;
    db.close();
    if (pause) pause->wake();
  }

  async_connection db;
  listener_policy policy;
  std::atomic<bool> is_in_use = false;
  std::atomic<bool> is_stopped = false;
  std::atomic<bool> is_abandoned = false;
  /// A step starts under this lock, so a stop either prevents the step or finds it under way.
  std::mutex mutex;
  std::shared_ptr<waiter> pause;
};

/// One operation's hold on the listener, during which its stop token counts.
class listener_turn {
 public:
  listener_turn(std::shared_ptr<listener_state> state, const std::stop_token& stop)
      : state_(std::move(state)), on_stop_(std::in_place, stop, stopper{state_.get()}) {}
  listener_turn(const listener_turn&) = delete;
  listener_turn& operator=(const listener_turn&) = delete;
  ~listener_turn() {
    on_stop_.reset();
    if (state_->is_stopped.exchange(false)) state_->policy.stopped();
    state_->is_in_use = false;
  }

 private:
  struct stopper {
    void operator()() const { state->stop(); }
    listener_state* state;
  };

  std::shared_ptr<listener_state> state_;
  std::optional<std::stop_callback<stopper>> on_stop_;
};

/// Takes the policy's steps until one of them gives an event.
class listen_operation {
 public:
  listen_operation(std::shared_ptr<listener_state> state, std::stop_token stop) noexcept
      : state_(std::move(state)), stop_(std::move(stop)) {}

  /// The operation starts here, and goes on here after a post or a pause.
  template <class Self>
  void operator()(Self& self, boost::system::error_code /*why*/ = {}) {
    if (!std::exchange(entered_, true)) {
      enable_cancellation(self);
      if (!state_->is_in_use.exchange(true)) turn_ = std::make_unique<listener_turn>(state_, stop_);
      return asio::post(state_->db.get_executor(), std::move(self));
    }
    if (!turn_) return refuse(self, [] { throw usage_error{"the listener is in use already"}; });
    if (state_->policy.step() == listener_step::pause && state_->policy.time_left().count() == 0) {
      state_->policy.succeeded();
    }
    start_step(self);
  }

  template <class Self>
  void operator()(Self& self, const std::exception_ptr& failure, const summary& /*done*/) {
    (*this)(self, failure);
  }

  template <class Self>
  void operator()(Self& self, const std::exception_ptr& failure,
                  const std::optional<notification>& received = {}) {
    if (state_->is_stopped) return complete(self, nullptr, std::nullopt);
    std::optional<listener_event> event;
    try {
      event = report(failure, received, is_cancelled(self));
    } catch (...) {
      return complete(self, std::current_exception(), std::nullopt);
    }
    if (event) return complete(self, nullptr, std::move(event));
    start_step(self);
  }

 private:
  std::optional<listener_event> report(const std::exception_ptr& failure,
                                       const std::optional<notification>& received,
                                       bool was_cancelled) {
    listener_policy& policy = state_->policy;
    if (!failure) return policy.succeeded(received);
    // The next operation takes a cancelled step again, and meets any real failure then.
    if (was_cancelled) return std::nullopt;
    state_->db.close();
    return policy.failed(failure);
  }

  template <class Self>
  void start_step(Self& self) {
    // Once `self` is moved, the operation may end on another thread, with its share of the state.
    const std::shared_ptr<listener_state> state = state_;
    std::unique_lock lock{state->mutex};
    const bool is_over = state->is_stopped || state->is_abandoned;
    if (is_over || is_cancelled(self)) {
      lock.unlock();
      if (is_over) return complete(self, nullptr, std::nullopt);
      return refuse(self, [] { throw_cancelled("waiting for a listener's event was cancelled"); });
    }
    const listener_policy& policy = state->policy;
    switch (policy.step()) {
      case listener_step::connect:
        return state->db.async_connect(policy.conninfo(), policy.connecting(), std::move(self));
      case listener_step::listen:
      case listener_step::check:
        return state->db.async_execute_script(policy.script(), std::move(self));
      case listener_step::wait:
        return state->db.async_wait_for_notification(policy.time_left(), std::move(self));
      case listener_step::pause:
        state->pause = std::make_shared<waiter>(state->db.get_executor());
        state->pause->give_up_after(policy.time_left());
        return waiter::park(state->pause, std::move(self));
    }
  }

  template <class Self>
  void refuse(Self& self, void (*throw_reason)()) {
    std::exception_ptr reason;
    try {
      throw_reason();
    } catch (...) {
      reason = std::current_exception();
    }
    complete(self, std::move(reason), std::nullopt);
  }

  // The turn ends first, so that the handler can start the next operation.
  template <class Self>
  void complete(Self& self, std::exception_ptr failure, std::optional<listener_event> event) {
    turn_.reset();
    self.complete(std::move(failure), std::move(event));
  }

  std::shared_ptr<listener_state> state_;
  std::stop_token stop_;
  std::unique_ptr<listener_turn> turn_;
  bool entered_ = false;
};

}  // namespace pgflume::detail
