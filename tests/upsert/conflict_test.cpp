// --on-conflict.

#include <string>

#include "tools/loading.hpp"

namespace pgflume::test {
namespace {

TEST_CASE("--on-conflict skips or updates", "[rowload]") {
  const scratch_table scratch{
      "a int generated always as identity primary key, b text, c text default 'new'",
      "insert into t (b, c) values ('old', 'kept')"};
  const std::string csv = "a,b\n1,first\n2,first\n 1,last\n2,last\n";
  SECTION("skip") {
    check_ends(scratch.load(csv, {"--on-conflict=skip"}), 0, "4 records read: 1 loaded, 3 skipped");
    CHECK(rows_of_t() == "1,old,kept\n2,first,new");
  }
  SECTION("update") {
    check_ends(scratch.load(csv, {"--on-conflict=update"}), 0);
    CHECK(rows_of_t() == "1,last,kept\n2,last,new");
  }
  SECTION("update, of a key that is repeated close by and far away") {
    check_ends(scratch.load("a,b\n" + numbered(1, 150000) + "7,x\n7,y\n", {"--on-conflict=update"}),
               0);
    CHECK(answer("select a, b from t where b <> 'v'") == "7,y");
  }
  SECTION("update, with no key in the file") {
    check_fails(scratch.load("b\nx\n", {"--on-conflict=update", "--header"}), 1, "primary key");
  }
}

TEST_CASE("NULL keys do not conflict", "[rowload]") {
  const scratch_table scratch{"a int unique, b text"};
  check_ends(scratch.load(",x\n,y\n1,x\n1,y\n", {"--on-conflict=update"}), 0);
  CHECK(answer("select * from t order by a, b") == "1,y\n,x\n,y");
}

}  // namespace
}  // namespace pgflume::test
