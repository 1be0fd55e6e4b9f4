#pragma once

#include <algorithm>
#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include <boost/asio/posix/stream_descriptor.hpp>

#include <pgflume/detail/asio/waiter.hpp>
#include <pgflume/detail/async_link.hpp>
#include <pgflume/detail/transaction_scope.hpp>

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
    link.publish();
    if (cleanups_.empty() && std::exchange(handed_back_, false) && link.in_transaction()) {
      link.close();
      link.publish();
    }
    pass_on(std::move(lock));
  }

  void add_cleanup(cleanup work) {
    std::unique_lock lock{mutex_};
    cleanups_.push_back(std::move(work));
    if (holder_ == holder::nobody) pass_on(std::move(lock));
  }

  void cancel() {
    const std::lock_guard lock{mutex_};
    cancel_requested_ = true;
    if (queued_) queued_->wake();
    if (holder_ != holder::cleanup) link.interrupt();
    link.wake();
  }

  /// At once if no operation has the link, and otherwise as soon as that one resumes.
  void close() {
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
    const std::lock_guard lock{mutex_};
    if (close_requested_) return connection_state::closed;
    return holder_ == holder::user || queued_ ? connection_state::busy : link.published_state();
  }

  /// For a pool: says whether it is idle, logs in, or has only cleanups left. If those leave a
  /// transaction open, it then closes.
  bool hand_back() {
    const std::lock_guard lock{mutex_};
    if (close_requested_ || holder_ == holder::user || queued_) return false;
    if (holder_ == holder::nobody) {
      return link.published_state() == connection_state::idle || link.is_connecting();
    }
    handed_back_ = true;
    link.wake();
    return true;
  }

  /// For a transaction that is about to be rolled back. The note lapses with `scope`.
  void note_dropped(std::weak_ptr<const transaction_scope> scope) noexcept {
    const std::lock_guard lock{mutex_};
    std::erase_if(dropped_, [](const auto& earlier) { return earlier.expired(); });
    try {
      dropped_.push_back(std::move(scope));
    } catch (const std::bad_alloc&) {  // The rollback only comes later.
    }
    link.wake();
  }

  /// Whether the current transaction will be rolled back, so that a cleanup need not spare it. For
  /// the operation that has the link.
  bool rollback_due() const {
    const std::lock_guard lock{mutex_};
    if (handed_back_ && link.in_transaction()) return true;
    return std::any_of(dropped_.begin(), dropped_.end(), [](const auto& noted) {
      const std::shared_ptr<const transaction_scope> scope = noted.lock();
      return scope && scope->undoing_sql();
    });
  }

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
  std::vector<std::weak_ptr<const transaction_scope>> dropped_;
  std::atomic<bool> cancel_requested_ = false;
  std::atomic<bool> close_requested_ = false;
};

}  // namespace pgflume::detail
