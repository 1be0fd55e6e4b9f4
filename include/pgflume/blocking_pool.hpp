#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string_view>

#include <pgflume/connection.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/pool_options.hpp>

namespace pgflume {
namespace detail {
struct blocking_pool_state;
struct blocking_seat;
}  // namespace detail

/// A connection on loan, which goes back to its pool when this is destroyed. It may outlive the
/// pool. Nothing that it leaves in its session, such as a setting or a role, reaches the next
/// lease.
class PGFLUME_API leased_connection {
 public:
  leased_connection() noexcept;
  leased_connection(leased_connection&& other) noexcept;
  leased_connection& operator=(leased_connection&& other) noexcept;
  ~leased_connection();

  /// False if default-constructed or moved from. The other two then throw `usage_error`.
  explicit operator bool() const noexcept { return seat_ != nullptr; }
  connection& operator*() const;
  connection* operator->() const { return &**this; }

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

  /// Waits its turn for a connection that has just answered, and whose session is as `on_connect`
  /// left it. Throws the login's own error, or `timeout_error` after `limit`.
  [[nodiscard]] leased_connection acquire(std::optional<std::chrono::milliseconds> limit = {});

  pool_counters counters() const;

 private:
  std::shared_ptr<detail::blocking_pool_state> state_;
};

}  // namespace pgflume
