#include "io/read_share.hpp"

#include <vector>

#include "support/catch.hpp"
#include "wire/read_buffer.hpp"

namespace pgflume::io {
namespace {

TEST_CASE("streams share a turn's bytes for as long as they stream", "[read_share]") {
  const std::size_t alone = read_share::bytes();
  CHECK(alone >= wire::read_buffer::usual_size);
  {
    std::vector<read_share> streams(64);
    for (read_share& each : streams) each.note_received(100);
    CHECK(read_share::bytes() == alone);
    for (int turn = 1; turn <= 2; ++turn) {
      for (read_share& each : streams) each.note_received(1'000'000);
      CHECK(read_share::bytes() == alone / 64);
    }
    for (std::size_t at = 2; at < streams.size(); ++at) streams[at].note_received(0);
    CHECK(read_share::bytes() == alone / 2);
  }
  CHECK(read_share::bytes() == alone);
}

TEST_CASE("a share stays worth a read among any number of streams", "[read_share]") {
  std::vector<read_share> streams(10'000);
  for (read_share& each : streams) each.note_received(1'000'000);
  CHECK(read_share::bytes() >= 8192);
}

}  // namespace
}  // namespace pgflume::io
