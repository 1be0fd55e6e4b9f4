#include <string>

#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

TEST_CASE("AddressSanitizer reports a view that is used after its time", "[views]") {
  const std::string program = PGFLUME_STALE_VIEWS;
  if (program.empty()) {
    WARN("skipped: AddressSanitizer does not go with this build's other sanitizer");
    return;
  }
  const std::string way = GENERATE("for_each", "stream", "cursor", "batches");
  CAPTURE(way);
  CHECK(output_of({program, shared_server().conninfo(), way, "early"}) == "firstsecond");
  CHECK(run({program, shared_server().conninfo(), way, "late"}).err.find("heap-use-after-free") !=
        std::string::npos);
}

}  // namespace
}  // namespace pgflume::test
