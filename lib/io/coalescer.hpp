#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

namespace pgflume::io {

using clock = std::chrono::steady_clock;

/// The server flushes every 8 KiB, and waking for each flush costs more than parsing it. This
/// decides when to leave the socket alone for a moment, so that one read takes many flushes.
class coalescer {
 public:
  /// With the kernel's timer slack, this keeps a row's delay to about a millisecond.
  static constexpr std::chrono::microseconds longest_pause{900};
  /// No pause until a result has brought this much.
  static constexpr std::size_t streaming_threshold = std::size_t{256} << 10;

  void on_read(std::size_t bytes) noexcept { fresh_bytes_ += bytes; }

  /// The socket is empty now. Says when to read next, or nothing for "as soon as it is readable".
  std::optional<clock::time_point> on_drained(clock::time_point now) noexcept;

 private:
  std::size_t total_bytes_ = 0;
  std::size_t fresh_bytes_ = 0;
  clock::time_point first_drain_{};
  clock::time_point last_drain_{};
  clock::duration pause_{};
};

}  // namespace pgflume::io
