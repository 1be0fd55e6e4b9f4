#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <pgflume/asio/async_connection.hpp>
#include <pgflume/detail/asio/waiter.hpp>

namespace pgflume::detail {

/// A pool's bookkeeping, for any thread. A seat is the right to one connection.
class pool_state {
 public:
  pool_state(asio::any_io_executor loop, std::string_view target, std::size_t size,
             connection_options settings)
      : executor(std::move(loop)),
        conninfo(target),
        options(std::move(settings)),
        free_seats_(size) {
    if (size == 0) throw usage_error{"a pool needs room for at least one connection"};
    idle_.reserve(size);
  }

  /// Null if a seat was free, and otherwise where to wait for one.
  std::shared_ptr<waiter> take_seat() {
    const std::lock_guard lock{mutex_};
    if (free_seats_ == 0 && !closed_)
      return queue_.emplace_back(std::make_shared<waiter>(executor));
    free_seats_ -= closed_ ? 0 : 1;
    return nullptr;
  }

  /// Ends the wait at `place`, and says whether it had been given a seat.
  bool leave_queue(const std::shared_ptr<waiter>& place) {
    const std::lock_guard lock{mutex_};
    return std::erase(queue_, place) == 0;
  }

  std::optional<async_connection> take_idle() {
    const std::lock_guard lock{mutex_};
    if (idle_.empty()) return std::nullopt;
    std::optional<async_connection> warmest{std::move(idle_.back())};
    idle_.pop_back();
    return warmest;
  }

  /// Closes a connection that is of no use, so that its locks do not wait for the next acquire.
  void give_back(std::optional<async_connection> used) {
    if (used && !(used->is_open() && access::state(*used)->hand_back())) used.reset();
    if (used) used->on_notice({});
    const std::lock_guard lock{mutex_};
    if (used && !closed_) idle_.push_back(std::move(*used));
    if (queue_.empty()) {
      ++free_seats_;
    } else {
      queue_.front()->wake();
      queue_.pop_front();
    }
  }

  void close() {
    const std::lock_guard lock{mutex_};
    closed_ = true;
    idle_.clear();
    for (const std::shared_ptr<waiter>& place : std::exchange(queue_, {})) place->wake();
  }

  bool is_closed() const {
    const std::lock_guard lock{mutex_};
    return closed_;
  }

  const asio::any_io_executor executor;
  const std::string conninfo;
  const connection_options options;

 private:
  mutable std::mutex mutex_;
  std::size_t free_seats_;
  std::vector<async_connection> idle_;
  std::deque<std::shared_ptr<waiter>> queue_;
  bool closed_ = false;
};

/// A seat, or a place in the queue for one, and the connection on it. It gives all back at its end.
struct pool_seat {
  explicit pool_seat(std::shared_ptr<pool_state> owner)
      : pool(std::move(owner)), place(pool->take_seat()) {}
  pool_seat(const pool_seat&) = delete;
  pool_seat& operator=(const pool_seat&) = delete;
  ~pool_seat() {
    if (!place || pool->leave_queue(place)) pool->give_back(std::move(connection));
  }

  std::shared_ptr<pool_state> pool;
  std::shared_ptr<waiter> place;
  std::optional<async_connection> connection;
};

}  // namespace pgflume::detail
