#pragma once

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>

#include <pgflume/detail/pool_policy.hpp>

namespace pgflume::detail {

/// A seat, or a place in the queue for one, and the connection on it. It gives all back at its end.
/// `Pool::hand_back(link, is_used)` starts the reset of a link that was used, or says that the link
/// is of no further use.
template <class Pool>
struct pool_seat {
  /// No limit means for ever.
  template <class... Arguments>
  pool_seat(std::shared_ptr<Pool> owner, std::optional<std::chrono::milliseconds> limit,
            const Arguments&... of_waiter)
      : pool(std::move(owner)),
        deadline(asked_at +
                 std::clamp<std::chrono::milliseconds>(limit.value_or(century), {}, century)),
        place(pool->take_seat(of_waiter...)) {}
  pool_seat(const pool_seat&) = delete;
  pool_seat& operator=(const pool_seat&) = delete;
  ~pool_seat() {
    if (pool->process.is_inherited()) {
      leave_to_parent(std::move(pool));
      return;
    }
    if (!end_wait()) return;
    // At once, so that its locks do not wait for the next acquire.
    if (!held.empty() && !Pool::hand_back(held.front().link, is_used)) pool->discard(held);
    pool->give_back(held, is_leased);
  }

  /// Says whether it has a seat.
  bool end_wait() {
    if (place) has_seat = pool->leave_queue(std::exchange(place, nullptr));
    return has_seat;
  }

  void lease() {
    pool->note_lease(asked_at);
    is_leased = is_used = true;
  }

  static constexpr std::chrono::milliseconds century = std::chrono::years{100};

  std::shared_ptr<Pool> pool;
  pool_clock::time_point asked_at = pool_clock::now();
  pool_clock::time_point deadline;
  std::shared_ptr<typename Pool::waiter_type> place;
  typename Pool::holding held;
  bool has_seat = true;
  /// Code of the user's has had the connection.
  bool is_used = false;
  bool is_leased = false;
};

}  // namespace pgflume::detail
