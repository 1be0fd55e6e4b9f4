#include "io/read_share.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

namespace pgflume::io {
namespace {

constexpr std::size_t bytes_a_turn = std::size_t{1536} << 10;
// Below this, the system calls cost more than the rows do.
constexpr std::size_t smallest_share = std::size_t{16} << 10;

std::atomic<std::size_t> sharing_streams = 0;

}  // namespace

void read_share::note_received(std::uint64_t bytes) noexcept {
  const bool counts = bytes >= smallest_share;
  if (counts == std::exchange(is_counted_, counts)) return;
  if (counts) {
    ++sharing_streams;
  } else {
    --sharing_streams;
  }
}

std::size_t read_share::bytes() noexcept {
  return std::max(bytes_a_turn / std::max<std::size_t>(sharing_streams, 1), smallest_share);
}

}  // namespace pgflume::io
