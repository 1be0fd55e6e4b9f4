// The program of docs/tutorial.md, on the databases that the tutorial makes.

#include <filesystem>
#include <string>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

/// A server of its own, since the program names its databases.
struct tutorial_setting {
  explicit tutorial_setting(const std::string& item_file) {
    cluster.psql(read_file(source_path("examples/nightly.sql")));
    write_file(folder / "item.csv", item_file);
  }

  process_result nightly(const std::string& day) const {
    return run_example({"env", "-C", folder.path(), PGFLUME_EXAMPLES "/nightly", day});
  }
  process_result backfill() const { return run_example({PGFLUME_EXAMPLES "/backfill"}); }
  process_result run_example(const std::vector<std::string>& command) const {
    return run(command, {.environment = {{"PGHOST", cluster.directory()},
                                         {"PGPORT", std::to_string(cluster.port())},
                                         {"PGUSER", "postgres"},
                                         {"PGTZ", "Asia/Tokyo"}}});
  }
  std::string revenue() const {
    return cluster.copy_out("table revenue order by sale_id", "dbname=warehouse");
  }
  std::string items() const {
    return cluster.copy_out("table item order by id", "dbname=warehouse");
  }
  std::string report() const { return read_file(folder / "report.csv"); }

  server cluster;
  temp_directory folder;
};

bool tutorial_shows(const std::string& output) {
  return !output.empty() &&
         read_file(source_path("docs/tutorial.md")).find('\n' + output + "```") !=
             std::string::npos;
}

TEST_CASE("the tutorial's program replaces a day's rows, or changes nothing", "[examples]") {
  const std::string item_file = "id,name\n1,bolt\n3,\"hinge, brass\"\n4,washer\n";
  CHECK(tutorial_shows(item_file));
  const tutorial_setting tutorial{item_file};
  const std::string expected = tutorial.cluster.copy_out(
      "select id, date '2024-03-01', item_id, (quantity * price * 100)::bigint, "
      "coalesce(coupon, 'none') from sale "
      "where (sold_at at time zone 'UTC')::date = '2024-03-01' order by id",
      "dbname=shop");

  for (int time = 0; time < 2; ++time) {
    const process_result done = tutorial.nightly("2024-03-01");
    CAPTURE(done.out, done.err);
    REQUIRE(done.status == 0);
    CHECK(tutorial_shows(done.out));
    CHECK(tutorial.revenue() == expected);
    CHECK(tutorial.items() == "1\tbolt\tt\n2\tnut\tf\n3\thinge, brass\tt\n4\twasher\tt\n");
    CHECK(tutorial_shows(tutorial.report()));
  }

  // This fails after the day's old rows were deleted.
  const std::string report = tutorial.report();
  tutorial.cluster.psql("update sale set price = 'NaN' where id = 1440", "dbname=shop");
  const process_result failed = tutorial.nightly("2024-03-01");
  CHECK(failed.status == 1);
  CHECK(failed.err.starts_with("nightly: "));
  CHECK(tutorial.revenue() == expected);
  CHECK(tutorial.report() == report);
}

TEST_CASE("the tutorial's program keeps the sales when its file is bad or empty", "[examples]") {
  const tutorial_setting tutorial{"id,name\n1,screw\nx,nut\n"};
  const std::string items = tutorial.items();

  const process_result bad = tutorial.nightly("2024-03-01");
  CAPTURE(bad.err);
  CHECK(bad.status == 3);
  CHECK(bad.err.find("item.csv, line 3") != std::string::npos);
  CHECK(tutorial_shows(tutorial.report()));

  write_file(tutorial.folder / "item.csv", "id,name\n");
  CHECK(tutorial.nightly("2024-03-02").status == 3);
  CHECK(tutorial.items() == items);
  CHECK(tutorial.cluster.psql("select count(*) from revenue", "dbname=warehouse") == "2880\n");
}

TEST_CASE("the tutorial's backfill corrects all days, or changes nothing", "[examples]") {
  const tutorial_setting tutorial{"id,name\n1,bolt\n"};
  REQUIRE(tutorial.nightly("2024-03-01").status == 0);
  tutorial.cluster.psql("update sale set price = 0.20 where id = 1", "dbname=shop");
  const std::string expected = tutorial.cluster.copy_out(
      "select id, (sold_at at time zone 'UTC')::date, item_id, (quantity * price * 100)::bigint, "
      "coalesce(coupon, 'none') from sale order by id",
      "dbname=shop");
  CHECK(tutorial_shows(tutorial.backfill().out));
  CHECK(tutorial.revenue() == expected);
  CHECK(tutorial.backfill().out == "0 added, 0 corrected, 4320 unchanged\n");

  tutorial.cluster.psql(
      "update sale set quantity = 9; insert into sale values (5000, 'infinity', 1, 1, 1)",
      "dbname=shop");
  const process_result failed = tutorial.backfill();
  CHECK((failed.status == 1 && failed.err.starts_with("backfill: ")));
  CHECK(tutorial.revenue() == expected);
}

}  // namespace
}  // namespace pgflume::test
