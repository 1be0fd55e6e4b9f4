#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include <pgflume/connection_options.hpp>

namespace pgflume {

class connection;

/// For both pools. A pool keeps its own copy.
struct pool_options {
  /// The most connections that are open at once. They are made as they are needed.
  std::size_t max_size = 10;
  connection_options connection{};
  /// Sets each new connection up, on the login's own thread, so perhaps on several at once. Every
  /// lease starts with the settings, role, handlers, temporary tables and prepared statements that
  /// it leaves. To that end, each reset repeats its statements, except for those that change
  /// permanent objects. If it throws, the acquire fails with its exception.
  std::function<void(pgflume::connection&)> on_connect{};
  /// An older connection is closed once it is idle.
  std::optional<std::chrono::milliseconds> max_age{};
  std::optional<std::chrono::milliseconds> max_idle_time{};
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
