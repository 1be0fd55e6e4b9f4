#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include <pgflume/connection_options.hpp>

namespace pgflume {

class connection;

/// What a pool does about the state that a lease leaves in its session.
enum class lease_reset {
  /// It is cleared as the lease is returned, so every lease starts as `on_connect` left it.
  always,
  /// It stays for whoever gets the connection next: settings, role, locks and prepared statements.
  never,
};

/// For both pools. A pool keeps its own copy.
struct pool_options {
  /// The most connections that are open at once. They are made as they are needed.
  std::size_t max_size = 10;
  connection_options connection{};
  /// Sets each new connection up, once, on the login's own thread, so perhaps on several at once.
  /// Every lease starts with the settings, role, handlers, channels, temporary tables and prepared
  /// statements that it leaves. If it throws, the acquire fails with its exception.
  std::function<void(pgflume::connection&)> on_connect{};
  /// An older connection is closed once it is idle.
  std::optional<std::chrono::milliseconds> max_age{};
  std::optional<std::chrono::milliseconds> max_idle_time{};
  lease_reset reset = lease_reset::always;
  /// Runs at the start of each lease, outside the acquire's time limit: on the caller's thread in a
  /// blocking pool, and on a thread of its own in an Asio pool. If it throws, so does the acquire.
  std::function<void(pgflume::connection&)> on_acquire{};
};

/// A pool's state at one moment, and its totals since it was made.
struct pool_counters {
  std::size_t idle = 0;
  std::size_t leased = 0;
  /// Callers that wait because all connections are taken.
  std::size_t waiting = 0;

  std::uint64_t acquired = 0;
  std::uint64_t timeouts = 0;
  std::uint64_t opened = 0;
  std::uint64_t closed = 0;
  /// Those whose hook threw included.
  std::uint64_t failed_logins = 0;
  /// What the acquires that succeeded took.
  std::chrono::nanoseconds time_acquiring{};
};

}  // namespace pgflume
