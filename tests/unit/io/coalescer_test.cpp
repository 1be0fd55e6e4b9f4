#include "io/coalescer.hpp"

#include <algorithm>
#include <vector>

#include "support/catch.hpp"

namespace pgflume::io {
namespace {

using namespace std::chrono_literals;
constexpr std::size_t flush = 8192;

struct simulated_read {
  std::size_t bytes;
  std::size_t total;
  clock::duration pause;
};

// A server that flushes at a steady rate, on a simulated clock.
std::vector<simulated_read> simulate(clock::duration per_flush, std::size_t flushes) {
  coalescer policy;
  std::vector<simulated_read> reads;
  const clock::time_point start = clock::time_point{} + 1h;
  clock::time_point now = start + per_flush;
  for (std::size_t taken = 0; taken < flushes;) {
    const auto sent = static_cast<std::size_t>((now - start) / per_flush);
    policy.on_read((sent - taken) * flush);
    const auto resume = policy.on_drained(now);
    reads.push_back({(sent - taken) * flush, sent * flush, resume.value_or(now) - now});
    taken = sent;
    now = resume ? *resume + 50us : start + per_flush * static_cast<long>(taken + 1);
  }
  return reads;
}

TEST_CASE("coalescing starts late, stays under a millisecond and leaves room in the socket") {
  const auto per_flush = GENERATE(7us, 30us, 200us);
  const auto reads = simulate(per_flush, 50'000);
  CHECK(std::none_of(reads.begin(), reads.end(), [](const simulated_read& read) {
    return (read.pause > 0us && read.total < coalescer::streaming_threshold) || read.pause >= 1ms ||
           read.bytes > 180'000;
  }));
  CHECK(reads.size() < 50'000 / 4);
}

TEST_CASE("neither a trickle nor a flood is ever delayed") {
  const auto reads = simulate(GENERATE(2000us, 3us), 1000);
  CHECK(std::all_of(reads.begin(), reads.end(), [](auto read) { return read.pause == 0us; }));
}

}  // namespace
}  // namespace pgflume::io
