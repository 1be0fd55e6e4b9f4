#include "io/read_share.hpp"

#include <atomic>
#include <utility>

namespace pgflume::io {
namespace {

// One read may overdraw it. Smaller reads would cost more CPU, and a pass costs next to none.
constexpr std::size_t bytes_a_round = std::size_t{64} << 10;
constexpr std::size_t short_answer = std::size_t{16} << 10;

std::atomic<std::uint64_t> this_round = 1;
std::atomic<std::size_t> spent = 0;

}  // namespace

bool read_share::may_read(std::uint64_t received) noexcept {
  if (received < short_answer || spent < bytes_a_round) return true;
  const std::uint64_t now = this_round;
  if (std::exchange(passed_in_round_, now) != now) return false;
  spent = 0;
  ++this_round;
  return true;
}

void read_share::spend(std::size_t bytes) noexcept { spent += bytes; }

}  // namespace pgflume::io
