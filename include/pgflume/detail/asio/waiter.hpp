#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <utility>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

namespace pgflume::detail {

namespace asio = boost::asio;

/// Parks one operation until any thread wakes it. A timer holds the operation, so that Asio itself
/// cancels it, and destroys it with the loop.
class waiter {
 public:
  /// Waking an operation is cheap, so in a pool it is never overtaken.
  static constexpr std::chrono::milliseconds patience{0};

  explicit waiter(const asio::any_io_executor& executor)
      : timer_(executor, asio::steady_timer::time_point::max()) {}

  /// By value: the operation may end on another thread, and drop its own reference, meanwhile.
  template <class Operation>
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  static void park(std::shared_ptr<waiter> place, Operation&& operation) {
    const std::lock_guard lock{place->mutex_};
    if (place->woken_) {
      asio::post(place->timer_.get_executor(), std::forward<Operation>(operation));
    } else {
      place->timer_.async_wait(std::forward<Operation>(operation));
    }
  }

  /// Before `park`. Without it, the wait has no end of its own.
  void give_up_after(std::chrono::milliseconds limit) {
    const std::lock_guard lock{mutex_};
    timer_.expires_after(limit);
  }

  void wake() {
    const std::lock_guard lock{mutex_};
    woken_ = true;
    timer_.cancel();
  }

 private:
  std::mutex mutex_;
  asio::steady_timer timer_;
  bool woken_ = false;
};

}  // namespace pgflume::detail
