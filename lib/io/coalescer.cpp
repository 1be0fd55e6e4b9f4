#include "io/coalescer.hpp"

#include <algorithm>
#include <utility>

namespace pgflume::io {
namespace {

using namespace std::chrono_literals;

// A Unix socket holds about 200 KiB. Aiming below that keeps the server from waiting.
constexpr double wanted_bytes = 150 << 10;
// A pause that gathers fewer than two flushes saves no wake-up.
constexpr double fewest_bytes = 16 << 10;
// The last pause is pure delay, so it may be only a small part of the time so far.
constexpr int elapsed_time_per_pause = 32;
// With the kernel's timer slack and the time to wake, no pause is shorter than this.
constexpr clock::duration shortest_pause = 110us;
constexpr clock::duration first_step = 20us;

}  // namespace

std::optional<clock::time_point> coalescer::on_drained(clock::time_point now) noexcept {
  const std::size_t bytes = std::exchange(fresh_bytes_, 0);
  if (bytes == 0) return std::nullopt;
  if (total_bytes_ == 0) first_drain_ = now;
  total_bytes_ += bytes;
  const clock::duration gap = now - std::exchange(last_drain_, now);
  if (total_bytes_ < streaming_threshold || now == first_drain_) return std::nullopt;

  // A server that fills the socket sooner than any pause can end would stand still for each.
  if ((now - first_drain_) * (wanted_bytes / static_cast<double>(total_bytes_)) < shortest_pause) {
    return std::nullopt;
  }

  const auto time_per_byte =
      std::chrono::duration<double, clock::period>{gap} / static_cast<double>(bytes);
  if (time_per_byte * fewest_bytes > longest_pause) return std::nullopt;

  const auto time_to_fill =
      std::chrono::duration_cast<clock::duration>(time_per_byte * wanted_bytes);
  // The gap also holds the time to wake and to read, so the pause is steered, not computed. It
  // grows by steps, or one hiccup of the server would cause a pause that then stalls it.
  const clock::duration correction = std::min((time_to_fill - gap) / 2, pause_ / 4 + first_step);
  pause_ = std::min({pause_ + correction, (now - first_drain_) / elapsed_time_per_pause,
                     clock::duration{longest_pause}});
  if (pause_ > 0us) return now + pause_;
  pause_ = 0us;
  return std::nullopt;
}

}  // namespace pgflume::io
