#pragma once

#include <chrono>
#include <exception>
#include <memory>
#include <optional>
#include <utility>

#include <pgflume/detail/asio/operation.hpp>
#include <pgflume/detail/asio/pool_state.hpp>
#include <pgflume/detail/asio/query_jobs.hpp>

namespace pgflume::detail {

/// Gives false at the deadline. After that or a cancel, the login goes on for the next acquire.
class pool_login_job final : public job {
 public:
  explicit pool_login_job(const async_seat& seat) : pool_(seat.pool), deadline_(seat.deadline) {}
  bool take() const noexcept { return is_connected_; }

 private:
  job_need step() override {
    if (!std::exchange(begun_, true)) {
      const auto set_up = [hooks = pool_->hooks](const auto& made) { hooks->on_connect(made); };
      core().link.begin_connect(pool_->conninfo, pool_->options.connection, set_up, deadline_);
    }
    is_connected_ = core().link.finish_connect();
    return is_connected_ || pool_clock::now() >= deadline_ ? job_need::nothing_more
                                                           : job_need::descriptor;
  }
  void on_cancel() override { throw_cancelled("connecting was cancelled"); }

  std::shared_ptr<pool_state> pool_;
  pool_clock::time_point deadline_;
  bool begun_ = false;
  bool is_connected_ = false;
};

struct check_outcome {};

/// Waits for the answer to an idle connection's reset. After a cancel, the next acquire does.
class pool_check_job final : public job {
 public:
  pool_check_job(std::shared_ptr<pool_state> pool, std::chrono::milliseconds limit)
      : pool_(std::move(pool)), limit_(limit) {}
  static check_outcome take() noexcept { return {}; }

 private:
  async_core::claim claim() const noexcept override { return async_core::claim::open_range; }
  void on_queued() override { time_wait_by(limit_); }
  void on_cancel() override { throw_cancelled("the wait for a pooled connection was cancelled"); }
  job_need step() override {
    if (limit_) core().link.begin_check(*std::exchange(limit_, std::nullopt));
    try {
      return core().link.finish_check() ? job_need::nothing_more : job_need::descriptor;
    } catch (const usage_error&) {
      pool_->note_refusal(std::current_exception());
      throw;
    }
  }

  std::shared_ptr<pool_state> pool_;
  std::optional<std::chrono::milliseconds> limit_;
};

/// Runs `on_acquire`, which blocks, on a thread of its own.
class pool_hook_job final : public job {
 public:
  explicit pool_hook_job(std::shared_ptr<pool_hooks> hooks) noexcept : hooks_(std::move(hooks)) {}
  void take() const noexcept {}

 private:
  job_need step() override {
    if (hooks_) {
      core().link.begin_blocking(
          [hooks = std::move(hooks_)](const auto& ready) { hooks->on_acquire(ready); });
    }
    return core().link.finish_connect() ? job_need::nothing_more : job_need::descriptor;
  }
  void on_cancel() override { throw_cancelled("the wait for a pooled connection was cancelled"); }

  std::shared_ptr<pool_hooks> hooks_;
};

/// Waits for a seat, then checks an idle connection, and makes a new one unless that is fit.
template <class Lease>
class acquire_operation {
 public:
  acquire_operation(std::shared_ptr<pool_state> pool,
                    std::optional<std::chrono::milliseconds> limit) noexcept
      : pool_(std::move(pool)), limit_(limit) {}

  /// The start, and the end of the wait for a seat.
  template <class Self>
  void operator()(Self& self, boost::system::error_code /*why*/ = {}) {
    if (seat_) return try_next(self);
    enable_cancellation(self);
    seat_ = std::make_unique<async_seat>(pool_, limit_, pool_->executor);
    if (seat_->place) {
      if (limit_) {
        seat_->place->give_up_after(
            std::chrono::ceil<std::chrono::milliseconds>(seat_->deadline - seat_->asked_at));
      }
      return waiter::park(seat_->place, std::move(self));
    }
    const asio::any_io_executor executor = pool_->executor;
    asio::post(executor, std::move(self));
  }

  /// An idle connection has been tried.
  template <class Self>
  void operator()(Self& self, const std::exception_ptr& failure, check_outcome /*checked*/) {
    if (!failure) return start_lease(self);
    if (!is_cancelled(self)) pool_->discard(seat_->held);
    try_next(self);
  }

  /// A login has ended, or the time for it.
  template <class Self>
  void operator()(Self& self, const std::exception_ptr& failure, bool is_connected) {
    if (is_connected) {
      pool_->note_login(seat_->held.front());
    } else if (failure && !is_cancelled(self)) {
      pool_->note_failed_login(failure);
      pool_->discard(seat_->held);
    }
    is_late_ = !failure && !is_connected;
    // A login that another began may be long over, so neither outcome says much.
    if (is_late_ || std::exchange(has_taken_over_, false)) return try_next(self);
    failure ? complete(self, failure) : start_lease(self);
  }

  /// The hook for each lease has run.
  template <class Self>
  void operator()(Self& self, const std::exception_ptr& failure) {
    complete(self, failure);
  }

 private:
  template <class Self>
  void try_next(Self& self) {
    std::unique_ptr<pool_check_job> check;
    std::unique_ptr<pool_login_job> login;
    try {
      choose_connection(is_cancelled(self));
      if (seat_->held.front().opened_at) {
        check = std::make_unique<pool_check_job>(pool_, pool_->reset_limit(seat_->deadline));
      } else {
        login = std::make_unique<pool_login_job>(*seat_);
      }
    } catch (...) {
      return complete(self, std::current_exception());
    }
    const std::shared_ptr<async_core> core = access::state(seat_->held.front().link);
    check ? launch(core, std::move(check), std::move(self))
          : launch(core, std::move(login), std::move(self));
  }

  template <class Self>
  void start_lease(Self& self) {
    if (!pool_->options.on_acquire) return complete(self, nullptr);
    std::unique_ptr<pool_hook_job> hook;
    try {
      hook = std::make_unique<pool_hook_job>(pool_->hooks);
    } catch (...) {
      return complete(self, std::current_exception());
    }
    seat_->is_used = true;
    const std::shared_ptr<async_core> core = access::state(seat_->held.front().link);
    launch(core, std::move(hook), std::move(self));
  }

  void choose_connection(bool is_cancelled) {
    if (is_cancelled) throw_cancelled("the wait for a pooled connection was cancelled");
    if (!seat_->end_wait() || is_late_) pool_->give_up(seat_->asked_at);
    pool_->require_open();
    if (!std::exchange(has_tried_idle_, true)) {
      seat_->held = pool_->take_idle();
      has_taken_over_ = !seat_->held.empty() && !seat_->held.front().opened_at;
    }
    if (seat_->held.empty()) seat_->held.push_back({async_connection{pool_->executor}});
  }

  template <class Self>
  void complete(Self& self, std::exception_ptr failure) {
    failure ? seat_.reset() : seat_->lease();
    Lease lease = access::make<Lease>(std::move(seat_));
    self.complete(std::move(failure), std::move(lease));
  }

  std::shared_ptr<pool_state> pool_;
  std::optional<std::chrono::milliseconds> limit_;
  std::unique_ptr<async_seat> seat_;
  bool has_tried_idle_ = false;
  bool has_taken_over_ = false;
  bool is_late_ = false;
};

}  // namespace pgflume::detail
