#include "support/process.hpp"

#include <chrono>
#include <csignal>

#include "support/catch.hpp"

namespace pgflume::test {

TEST_CASE("a test's child process gets its input and variables, and reports how it ended") {
  const process_result result = run({"bash", "-c", "cat; echo $WORD >&2; exit 3"},
                                    {.environment = {{"WORD", "two"}}, .input = "one"});
  CHECK(result.out == "one");
  CHECK(result.err == "two\n");
  CHECK(result.status == 3);
  CHECK(result.signal == 0);
  CHECK_THROWS(output_of({"false"}));
}

TEST_CASE("waiting for a test's child process is bounded") {
  process sleeper{{"sleep", "60"}};
  CHECK_THROWS(sleeper.wait(std::chrono::milliseconds{1}));
  sleeper.signal(SIGINT);
  CHECK(sleeper.wait().signal == SIGINT);
}

}  // namespace pgflume::test
