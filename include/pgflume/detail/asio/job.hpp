#pragma once

#include <algorithm>
#include <chrono>
#include <exception>
#include <memory>
#include <optional>
#include <utility>

#include <pgflume/detail/asio/core.hpp>
#include <pgflume/error.hpp>

namespace pgflume::detail {

/// What a job needs after a step.
enum class job_need { nothing_more, descriptor, turn };

/// The part of an operation that does not depend on its completion token: taking the link, turning
/// an exchange, and giving the link back. A subclass says what to do, and has a `take()` for the
/// operation's result, if there is one.
class job {
 public:
  job() = default;
  job(const job&) = delete;
  job& operator=(const job&) = delete;
  /// Destroyed with the loop, a job leaves a connection that nobody will finish.
  virtual ~job() {
    if (place_ && core_->leave_queue(place_)) has_link_ = true;
    if (has_link_ && started_) core_->link.close();
    release();
  }

  void attach(std::shared_ptr<async_core> core) noexcept { core_ = std::move(core); }
  /// For a cleanup, which is handed the link.
  void adopt_link() noexcept { has_link_ = started_ = is_cleanup_ = true; }

  /// Asks for the link. Returns where to wait for it, if anywhere.
  std::shared_ptr<waiter> enter() {
    if (!has_link_) has_link_ = core_->admit(claim(), place_) == async_core::admission::granted;
    if (place_) on_queued();
    return place_;
  }

  /// Works on as far as it can without waiting. `cancelled` is the operation's own signal.
  job_need resume(bool cancelled) {
    if (place_) end_wait(cancelled);
    if (!has_link_) throw_busy();

    core_->link.on_resume();
    // A cleanup has no completion handler, on whose executor the user's callbacks belong.
    if (is_cleanup_) core_->link.mute_handlers();
    if (core_->close_requested()) on_close();
    if (!is_cleanup_ && (cancelled || core_->cancel_requested())) on_cancel();
    started_ = true;
    const job_need need = step();
    if (need != job_need::descriptor) return need;
    try {
      return core_->link.arm() ? need : job_need::turn;
    } catch (...) {
      core_->link.close();
      throw;
    }
  }

  void release() noexcept {
    if (std::exchange(has_link_, false)) core_->release();
  }

  async_core& core() const noexcept { return *core_; }

 protected:
  virtual job_need step() = 0;
  virtual async_core::claim claim() const noexcept { return async_core::claim::new_query; }
  /// The job is about to wait behind a cleanup.
  virtual void on_queued() {}
  virtual void on_close() { core_->link.close(); }
  virtual void on_cancel() {
    if (!started_) throw_not_started();
    core_->link.interrupt();
  }

  /// For `on_queued()`: the wait ends at a query's timeout, and is taken off it.
  void time_wait_by(std::optional<std::chrono::milliseconds>& timeout) {
    if (!timeout) return;
    timeout_ = &*timeout;
    *timeout_ = std::clamp<std::chrono::milliseconds>(*timeout_, {}, std::chrono::years{100});
    queued_at_ = std::chrono::steady_clock::now();
    place_->give_up_after(*timeout_);
  }

  [[noreturn]] void throw_not_started() const {
    core_->link.forget_interrupt();
    throw_cancelled("the operation was cancelled before it started");
  }

 private:
  void end_wait(bool cancelled) {
    has_link_ = core_->leave_queue(std::exchange(place_, nullptr));
    if (timeout_ != nullptr) {
      const auto waited = std::chrono::steady_clock::now() - queued_at_;
      *timeout_ -= std::chrono::duration_cast<std::chrono::milliseconds>(waited);
    }
    if (has_link_) return;
    if (cancelled || timeout_ == nullptr || timeout_->count() > 0) throw_not_started();
    throw_timeout(
        "the query reached its timeout before it started, behind a dropped range or transaction");
  }

  std::shared_ptr<async_core> core_;
  std::shared_ptr<waiter> place_;
  std::chrono::milliseconds* timeout_ = nullptr;
  std::chrono::steady_clock::time_point queued_at_;
  bool has_link_ = false;
  bool started_ = false;
  bool is_cleanup_ = false;
};

}  // namespace pgflume::detail
