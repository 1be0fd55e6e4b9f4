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
    return run({"env", "-C", folder.path(), PGFLUME_EXAMPLES "/nightly", day},
               {.environment = {{"PGHOST", cluster.directory()},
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

}  // namespace
}  // namespace pgflume::test
