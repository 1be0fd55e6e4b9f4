#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include <boost/asio/posix/stream_descriptor.hpp>

#include <pgflume/detail/asio/waiter.hpp>
#include <pgflume/detail/async_link.hpp>
#include <pgflume/detail/process_mark.hpp>

namespace pgflume::detail {

/// What an `async_connection` shares with its operations, ranges and guards. Its job is to give the
/// link to one operation at a time. A destructor cannot wait, so it leaves a cleanup here, which
/// runs in the background and ahead of the user's next operation.
class async_core : public std::enable_shared_from_this<async_core> {
 public:
  /// Starts an operation that has the link already.
  using cleanup = std::function<void(std::shared_ptr<async_core>)>;
  enum class admission { granted, queued, refused };
  /// While a range is open, the link is kept free for the operations that go on with it.
  enum class claim { new_query, open_range };

  explicit async_core(const asio::any_io_executor& executor) : ready(executor, link.descriptor()) {}
  async_core(const async_core&) = delete;
  async_core& operator=(const async_core&) = delete;
  ~async_core() { ready.release(); }

  /// For a user's operation. If it is queued, `place` is where to wait.
  admission admit(claim wanted, std::shared_ptr<waiter>& place) {
    const std::lock_guard lock{mutex_};
    if (holder_ == holder::user || queued_) return admission::refused;
    if (wanted == claim::new_query && holder_ == holder::nobody &&
        link.published_state() == connection_state::busy) {
      return admission::refused;
    }
    cancel_requested_ = false;
    if (holder_ == holder::cleanup) {
      closed_while_queued_ = false;
      queued_ = place = std::make_shared<waiter>(ready.get_executor());
      return admission::queued;
    }
    holder_ = holder::user;
    return admission::granted;
  }

  /// Ends the wait at `place`, and says whether its turn had come.
  bool leave_queue(const std::shared_ptr<waiter>& place) {
    const std::lock_guard lock{mutex_};
    if (queued_ != place) return true;
    queued_.reset();
    return false;
  }

  void release() {
    std::unique_lock lock{mutex_};
    if (close_requested_.exchange(false)) link.close();
    if (cleanups_.empty() && std::exchange(handed_back_, false) && !link.end_lease()) link.close();
    link.publish();
    pass_on(std::move(lock));
  }

  void add_cleanup(cleanup work) {
    if (process.is_inherited()) return;
    std::unique_lock lock{mutex_};
    cleanups_.push_back(std::move(work));
    if (holder_ == holder::nobody) pass_on(std::move(lock));
  }

  void cancel() {
    if (process.is_inherited()) return;
    const std::lock_guard lock{mutex_};
    cancel_requested_ = true;
    if (queued_) queued_->wake();
    if (holder_ != holder::cleanup) link.interrupt();
    link.wake();
  }

  /// At once if no operation has the link, and otherwise as soon as that one resumes.
  void close() {
    // Its destructor would take its descriptor out of the loop that the parent shares.
    if (process.is_inherited()) return leave_to_parent(shared_from_this());
    const std::lock_guard lock{mutex_};
    if (holder_ == holder::nobody) {
      link.close();
      link.publish();
    } else {
      close_requested_ = true;
      closed_while_queued_ = queued_ != nullptr;
      link.interrupt_for_good();  // The loop may never run again.
      link.wake();
    }
  }

  bool cancel_requested() const noexcept { return cancel_requested_; }
  bool close_requested() const noexcept { return close_requested_; }

  connection_state state() const {
    if (process.is_inherited()) return connection_state::closed;
    const std::lock_guard lock{mutex_};
    if (close_requested_) return connection_state::closed;
    return holder_ == holder::user || queued_ ? connection_state::busy : link.published_state();
  }

  /// For a pool: sends the reset of a connection that was used, at once or after its cleanups.
  /// False if the connection is of no further use. One that proves so later is closed.
  bool hand_back(bool is_used) {
    const std::lock_guard lock{mutex_};
    if (close_requested_ || holder_ == holder::user || queued_) return false;
    if (holder_ == holder::cleanup) {
      handed_back_ |= is_used;
      return true;
    }
    if (!is_used) return link.is_connecting() || link.published_state() != connection_state::closed;
    const bool is_fit = link.end_lease();
    link.publish();
    return is_fit;
  }

  const process_mark process;
  async_link link;
  asio::posix::stream_descriptor ready;

 private:
  enum class holder { nobody, user, cleanup };

  void pass_on(std::unique_lock<std::mutex> lock) {
    if (cleanups_.empty()) {
      holder_ = queued_ ? holder::user : holder::nobody;
      if (queued_ && closed_while_queued_) close_requested_ = true;
      if (queued_) std::exchange(queued_, nullptr)->wake();
      return;
    }
    holder_ = holder::cleanup;
    const cleanup next = std::move(cleanups_.front());
    cleanups_.pop_front();
    lock.unlock();
    next(shared_from_this());
  }

  mutable std::mutex mutex_;
  holder holder_ = holder::nobody;
  std::shared_ptr<waiter> queued_;
  bool closed_while_queued_ = false;
  bool handed_back_ = false;
  std::deque<cleanup> cleanups_;
  std::atomic<bool> cancel_requested_ = false;
  std::atomic<bool> close_requested_ = false;
};

}  // namespace pgflume::detail
