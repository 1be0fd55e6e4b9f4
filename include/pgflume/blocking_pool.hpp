#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string_view>

#include <pgflume/connection.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/pool_options.hpp>
#include <pgflume/transact.hpp>

namespace pgflume {
namespace detail {
struct blocking_pool_state;
struct blocking_seat;
}  // namespace detail

/// A connection on loan, which goes back to its pool when this is destroyed. It may outlive the
/// pool. By default, all that it leaves in its session, such as a role or a lock, is cleared
/// then.
class PGFLUME_API leased_connection {
 public:
  leased_connection() noexcept;
  leased_connection(leased_connection&& other) noexcept;
  leased_connection& operator=(leased_connection&& other) noexcept;
  ~leased_connection();

  /// False if default-constructed or moved from. The other two then throw `usage_error`.
  explicit operator bool() const noexcept { return seat_ != nullptr; }
  connection& operator*() const& { return *operator->(); }
  /// The reference would outlive the lease, and share a session with the next: name the lease.
  void operator*() const&& = delete;
  connection* operator->() const;

 private:
  friend class blocking_pool;
  std::unique_ptr<detail::blocking_seat> seat_;
};

/// Lends out connections, to any thread.
class PGFLUME_API blocking_pool {
 public:
  /// Makes no connection yet.
  explicit blocking_pool(std::string_view conninfo, const pool_options& options = {});
  blocking_pool(const blocking_pool&) = delete;
  blocking_pool& operator=(const blocking_pool&) = delete;
  /// Closes the idle connections. Those who wait get a `connect_error`. It waits for a running
  /// hook.
  ~blocking_pool();

  /// Waits its turn for a connection whose reset has succeeded. Throws the login's own error, or
  /// `timeout_error` after `limit`.
  [[nodiscard]] leased_connection acquire(std::optional<std::chrono::milliseconds> limit = {});

  pool_counters counters() const;

 private:
  std::shared_ptr<detail::blocking_pool_state> state_;
};

/// As `transact` on a connection, with a new lease for each run. It also runs `work` again if the
/// connection is lost before the commit is sent. `work` takes the `connection&`, and may take the
/// `transaction&` after it.
template <class Work>
auto transact(blocking_pool& pool, Work&& work, const transact_options& options = {}) {
  static_assert(detail::pooled_work<Work, connection, transaction>,
                "pgflume: the work of transact(pool, work) takes the leased connection: write "
                "[&](pgflume::connection& db) { ... }, or add a pgflume::transaction& after it");
  if constexpr (detail::pooled_work<Work, connection, transaction>) {
    for (detail::retry_policy retries{options};; detail::sleep_for(retries.pause())) {
      leased_connection lease;
      try {
        lease = pool.acquire(options.acquire_timeout);
        const auto run = [&](transaction& guard) { return detail::call_work(work, *lease, guard); };
        return detail::run_transaction(*lease, run, retries);
      } catch (const error& failure) {
        if (!retries.allow_on_new_lease(failure, lease && lease->is_open())) throw;
      }
    }
  }
}

}  // namespace pgflume
