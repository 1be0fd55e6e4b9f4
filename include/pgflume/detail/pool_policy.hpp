#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <exception>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <pgflume/detail/pool_hooks.hpp>
#include <pgflume/detail/process_mark.hpp>
#include <pgflume/detail/sweeper.hpp>
#include <pgflume/error.hpp>
#include <pgflume/pool_options.hpp>

namespace pgflume::detail {

using pool_clock = std::chrono::steady_clock;

/// What both pools decide and count, for any thread. A seat is the right to one connection. A pool
/// adds its way to wait: a `Waiter` has `wake()`, and a `Link` is a connection or a login under
/// way.
///
/// Handing a seat to a sleeping thread costs more than a look-up. So until the first waiter has
/// waited for `Waiter::patience`, a freed seat goes to whoever takes it first.
template <class Link, class Waiter>
class pool_policy {
 public:
  using waiter_type = Waiter;
  struct held {
    Link link;
    /// Nothing while it logs in. A login that its caller gave up on goes on for the next.
    std::optional<pool_clock::time_point> opened_at{};
    pool_clock::time_point idle_since{};
  };
  /// At most one, in a node that moves between lists without allocating.
  using holding = std::list<held>;

  pool_policy(std::string_view target, pool_options settings)
      : conninfo(target), options(std::move(settings)), free_seats_(options.max_size) {
    if (options.max_size == 0) throw usage_error{"a pool needs room for at least one connection"};
    if (!options.max_age && !options.max_idle_time) return;
    using std::chrono::milliseconds;
    const milliseconds shortest = std::min(options.max_age.value_or(milliseconds::max()),
                                           options.max_idle_time.value_or(milliseconds::max()));
    sweeper_.emplace(std::clamp(shortest / 4, milliseconds{10}, milliseconds{5000}),
                     [this] { take_expired(); });
  }

  /// Null if a seat was free, and otherwise where to wait for one.
  template <class... Arguments>
  std::shared_ptr<Waiter> take_seat(const Arguments&... of_waiter) {
    process.require_own();
    const std::lock_guard lock{mutex_};
    if (free_seats_ == 0 && !is_closed_) {
      queue_.push_back({std::make_shared<Waiter>(of_waiter...), pool_clock::now()});
      return queue_.back().waiter;
    }
    free_seats_ -= is_closed_ ? 0 : 1;
    return nullptr;
  }

  /// Ends the wait at `place`, and says whether it had been given a seat.
  bool leave_queue(const std::shared_ptr<Waiter>& place) {
    const std::lock_guard lock{mutex_};
    const auto is_place = [&](const queued& each) { return each.waiter == place; };
    if (std::erase_if(queue_, is_place) == 0) return true;
    serve_queue();
    return false;
  }

  /// For a waiter that has been woken, and may have been overtaken. Nothing if it now has a seat,
  /// and otherwise when to ask again, unless it is woken before.
  std::optional<pool_clock::time_point> claim_seat(const std::shared_ptr<Waiter>& place) {
    const std::lock_guard lock{mutex_};
    serve_queue();
    for (const queued& each : queue_) {
      if (each.waiter != place) continue;
      const pool_clock::time_point due = each.since + Waiter::patience;
      return pool_clock::now() < due ? due : pool_clock::time_point::max();
    }
    return std::nullopt;
  }

  /// The one that was used last. The others are left alone: after a failover, each could take
  /// seconds to fail.
  holding take_idle() {
    if (sweeper_) take_expired();
    const std::lock_guard lock{mutex_};
    holding warmest;
    if (!idle_.empty()) warmest.splice(warmest.end(), idle_, idle_.begin());
    return warmest;
  }

  /// Closes it.
  void discard(holding& useless) {
    const holding closed = std::move(useless);
    useless.clear();
    const std::lock_guard lock{mutex_};
    if (!closed.empty() && closed.front().opened_at) ++counters_.closed;
  }

  /// Frees a seat. Its connection, if it has one, must be fit to keep.
  void give_back(holding& used, bool was_leased) {
    const pool_clock::time_point now = pool_clock::now();
    if (!used.empty()) used.front().idle_since = now;
    if (!used.empty() && has_expired(used.front(), now)) discard(used);
    const std::lock_guard lock{mutex_};
    counters_.leased -= was_leased ? 1 : 0;
    if (!used.empty() && !is_closed_) {
      idle_.splice(used.front().opened_at ? idle_.begin() : idle_.end(), used);
    }
    ++free_seats_;
    if (queue_.empty()) return;
    queued& first = queue_.front();
    if (pool_clock::now() >= first.since + Waiter::patience) return serve_queue();
    if (!std::exchange(first.is_woken, true)) first.waiter->wake();
  }

  void note_login(held& made) {
    made.opened_at = pool_clock::now();
    const std::lock_guard lock{mutex_};
    ++counters_.opened;
    login_failure_ = nullptr;
  }

  void note_failed_login(std::exception_ptr failure) {
    const std::lock_guard lock{mutex_};
    ++counters_.failed_logins;
    login_failure_ = std::move(failure);
    login_failed_at_ = pool_clock::now();
  }

  /// Every later acquire fails with this, since no new connection would fare better.
  void note_refusal(std::exception_ptr failure) {
    const std::lock_guard lock{mutex_};
    refusal_ = std::move(failure);
  }

  void note_lease(pool_clock::time_point asked_at) {
    const pool_clock::duration taken = pool_clock::now() - asked_at;
    const std::lock_guard lock{mutex_};
    ++counters_.acquired;
    ++counters_.leased;
    counters_.time_acquiring += taken;
  }

  /// If another's login failed during this wait, and none has worked since, that is the cause.
  [[noreturn]] void give_up(pool_clock::time_point asked_at) {
    const std::lock_guard lock{mutex_};
    ++counters_.timeouts;
    if (login_failure_ && login_failed_at_ >= asked_at) std::rethrow_exception(login_failure_);
    throw_pool_timeout();
  }

  /// How long a reset may take. Even with no time left, an idle connection gets its chance.
  std::chrono::milliseconds reset_limit(pool_clock::time_point deadline) const {
    using std::chrono::milliseconds;
    const auto left = std::chrono::ceil<milliseconds>(deadline - pool_clock::now());
    return std::min(options.connection.cancel_timeout, std::max(left, milliseconds{250}));
  }

  void require_open() const {
    const std::lock_guard lock{mutex_};
    if (is_closed_) throw connect_error{"the connection pool has been destroyed"};
    if (refusal_) std::rethrow_exception(refusal_);
  }

  pool_counters counters() const {
    process.require_own();
    const std::lock_guard lock{mutex_};
    pool_counters now = counters_;
    now.waiting = queue_.size();
    for (const held& each : idle_) now.idle += each.opened_at ? 1 : 0;
    return now;
  }

  void close() {
    holding closed;
    {
      const std::lock_guard lock{mutex_};
      is_closed_ = true;
      closed.swap(idle_);
      for (; !queue_.empty(); queue_.pop_front()) queue_.front().waiter->wake();
    }
    if (sweeper_) sweeper_->stop();
    hooks->close();
  }

  const std::string conninfo;
  const pool_options options;
  const std::shared_ptr<pool_hooks> hooks = std::make_shared<pool_hooks>(options);
  const process_mark process;

 private:
  struct queued {
    std::shared_ptr<Waiter> waiter;
    pool_clock::time_point since;
    /// It has been told of a free seat, and looks again by itself when its patience ends.
    bool is_woken = false;
  };

  void serve_queue() {
    for (; free_seats_ != 0 && !queue_.empty(); queue_.pop_front(), --free_seats_) {
      queue_.front().waiter->wake();
    }
  }

  bool has_expired(const held& kept, pool_clock::time_point now) const noexcept {
    const auto is_past = [now](pool_clock::time_point start, const auto& limit) {
      return limit && std::chrono::floor<std::chrono::milliseconds>(now - start) >= *limit;
    };
    return is_past(kept.opened_at.value_or(now), options.max_age) ||
           is_past(kept.idle_since, options.max_idle_time);
  }

  /// They close when the result goes, outside the lock.
  holding take_expired() {
    const pool_clock::time_point now = pool_clock::now();
    holding expired;
    const std::lock_guard lock{mutex_};
    for (auto next = idle_.begin(); next != idle_.end();) {
      const auto each = next++;
      if (!has_expired(*each, now)) continue;
      counters_.closed += each->opened_at ? 1 : 0;
      expired.splice(expired.end(), idle_, each);
    }
    return expired;
  }

  mutable std::mutex mutex_;
  std::size_t free_seats_;
  holding idle_;
  std::deque<queued> queue_;
  pool_counters counters_;
  std::exception_ptr refusal_;
  std::exception_ptr login_failure_;
  pool_clock::time_point login_failed_at_;
  bool is_closed_ = false;
  std::optional<sweeper> sweeper_;
};

/// For the destructor of a pool.
template <class Pool>
void close_pool(const std::shared_ptr<Pool>& pool) {
  pool->process.is_inherited() ? leave_to_parent(pool) : pool->close();
}

}  // namespace pgflume::detail
