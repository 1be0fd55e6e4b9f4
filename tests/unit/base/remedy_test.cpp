#include <pgflume/error.hpp>

#include "support/catch.hpp"
#include "unit/format/read/reading.hpp"

namespace pgflume::test {
namespace {

TEST_CASE("a refusal gives its remedies as options and values", "[remedy]") {
  const usage_error refusal{read_all("a,\nx,y\n", {text_column("a"), text_column("b")}).failure};
  const std::vector<remedy> remedies = refusal.remedies();
  REQUIRE(remedies.size() == 2);
  CHECK(remedies[0].option == "input.header");
  CHECK(remedies[0].value == "present");
  CHECK(remedies[1].value == "absent");
  CHECK(std::string_view{refusal.what()}.substr(remedies[1].position, remedies[1].size) ==
        "`input.header = absent`");
}

TEST_CASE("neither a file nor the server can advise", "[remedy]") {
  const std::string advice = "`allow_empty = true`";
  diagnostic fields;
  fields.message = fields.detail = advice;
  CHECK(server_error{fields}.remedies().empty());
  const reading read =
      read_all("a," + advice + ",`children`\n", {text_column("a"), text_column("b")});
  CHECK(read.failure.find("\\x60allow_empty") != std::string::npos);
  for (const remedy& each : remedies_in(read.failure)) CHECK(each.option != "allow_empty");
  CHECK(remedies_in("`children` and `wire`").empty());
}

TEST_CASE("other backquotes in a message are no remedies", "[remedy]") {
  const std::vector<remedy> remedies = remedies_in("\"a`b\" or `zstd -d`: give `input.quote`, `");
  REQUIRE(remedies.size() == 1);
  CHECK(remedies[0].option == "input.quote");
  CHECK(remedies[0].value.empty());
}

}  // namespace
}  // namespace pgflume::test
