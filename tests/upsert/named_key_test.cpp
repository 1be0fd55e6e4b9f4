// --key.

#include "upsert/upserting.hpp"

namespace pgflume::test {
namespace {

TEST_CASE("--key chooses among the unique keys", "[key]") {
  const scratch_table table{"id int primary key, a int, b int, v text, unique (a, b)",
                            "insert into t values (1, 1, 1, 'old'), (2, 2, 2, 'old')"};
  SECTION("to update") {
    check_ends(table.load("7,1,1,new\n", {"--on-conflict=update", "--key=b,a"}), 0);
    CHECK(rows_of_t() == "2,2,2,old\n7,1,1,new");
  }
  SECTION("to skip, so that a conflict on another key is a bad record") {
    check_ends(table.sift("7,1,1,new\n2,3,3,new\n", {"--on-conflict=skip", "--key=a,b"}), 3,
               "1 skipped");
    CHECK(table.rejects() == "2,3,3,new\n");
  }
  SECTION("and refuses what is none") {
    for (const char* action : {"--on-conflict=update", "--on-conflict=skip"}) {
      check_ends(table.load("7,1,1,new\n", {action, "--key=a"}), 1, R"(has ("id"), ("a", "b"))");
      check_ends(table.load("id,a\n1,1\n", {action, "--key=a,b"}), 1, "lacks a column of the key");
    }
    check_ends(table.load("7,1,1,new\n", {"--key=id"}), 1, "needs --on-conflict");
  }
}

}  // namespace
}  // namespace pgflume::test
