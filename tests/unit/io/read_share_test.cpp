#include "io/read_share.hpp"

#include <vector>

#include "support/catch.hpp"

namespace pgflume::io {
namespace {

constexpr std::size_t full_read = std::size_t{256} << 10;

TEST_CASE("streams on a loop read in turn, about one in a round", "[read_share]") {
  const std::size_t count = GENERATE(1U, 2U, 64U);
  std::vector<read_share> streams(count);
  std::vector<int> reads(count);
  for (std::size_t round = 0; round < 20 * count; ++round) {
    int reads_in_round = 0;
    for (std::size_t at = 0; at < count; ++at) {
      if (!streams[at].may_read(full_read)) continue;
      read_share::spend(full_read);
      ++reads[at];
      ++reads_in_round;
    }
    REQUIRE(reads_in_round <= 1);
  }
  for (const int each : reads) CHECK(each >= 9);
}

TEST_CASE("a short answer never waits for the streams", "[read_share]") {
  read_share::spend(full_read);
  CHECK(read_share{}.may_read(100));
  CHECK_FALSE(read_share{}.may_read(full_read));
}

}  // namespace
}  // namespace pgflume::io
