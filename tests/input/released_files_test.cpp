// What a release wrote loads whole in every later one.

#include <string>

#include "tools/loading.hpp"

namespace pgflume::test {
namespace {

TEST_CASE("the files of release 0.1 load with no flag", "[released]") {
  const std::filesystem::path folder = source_path("tests/input/released");
  const scratch_table scratch{"", read_file(folder / "rows.sql") + "create table twin (like item)"};
  const std::string name = GENERATE("item.tsv", "item.csv", "header.csv.gz", "item.jsonl",
                                    "item.bin", "latin1.bin.zst", "text", "csv-shares", "binary");
  CAPTURE(name);
  check_ends(run(load_command({"-t", "twin", folder / name})), 0);
  CHECK(answer("table twin order by id") == answer("table item order by id"));
}

TEST_CASE("the OIDs that release 0.1 wrote for regclass load if they are vouched for",
          "[released]") {
  const scratch_table scratch{"one regclass, several regtype[]"};
  const std::string file = source_path("tests/input/released/oids.bin");
  check_loads_nothing(run(load_command({"-t", "t", file})), "--assume-types");
  check_ends(run(load_command({"-t", "t", "--assume-types", file})), 0);
  CHECK(rows_of_t() == "pg_class,{integer}");
}

}  // namespace
}  // namespace pgflume::test
