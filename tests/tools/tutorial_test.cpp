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
  tutorial_setting() { cluster.psql(read_file(source_path("examples/nightly.sql"))); }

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
  const tutorial_setting tutorial;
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

}  // namespace
}  // namespace pgflume::test
