// Tables that change their name or their parent, and tables that overlap.

#include <filesystem>

#include "integration/export/parallel.hpp"
#include "support/files.hpp"

namespace pgflume::test {
namespace {

struct two_schemas : parallel_fixture {
  two_schemas() {
    admin.execute_script(
        "create schema live; create table live.item as table item;"
        "create schema next; create table next.item as table item limit 5");
  }
  ~two_schemas() override { admin.execute("drop schema live, next cascade"); }

  void swap_schemas() {
    admin.execute_script(
        "alter schema live rename to old; alter schema next rename to live;"
        "alter schema old rename to next");
  }
};

// The rows of each table in a directory, whose parts are named by the table's position.
std::vector<std::string> parts_by_table(const temp_directory& directory, std::size_t tables) {
  std::vector<std::string> rows(tables);
  for (const auto& entry : std::filesystem::directory_iterator{directory.path()}) {
    if (entry.path().extension() != ".tsv") continue;
    rows.at(std::stoul(entry.path().filename()) - 1) += read_file(entry.path());
  }
  return rows;
}

constexpr const char* partitions_sql =
    "create table whole (id int) partition by list (id);"
    "create table one partition of whole for values in (1);"
    "create table two partition of whole for values in (2); insert into whole values (1), (2);"
    "create table three as select 3 as id; create view over_whole as table whole";

}  // namespace

TEST_CASE_METHOD(two_schemas, "A schema renamed between ranges fails the export", "[parallel]") {
  if (skips_without_ranges()) return;
  options.each.wire = GENERATE(wire_mode::automatic, wire_mode::copy);
  meanwhile = [&] {
    await_all_reading();
    swap_schemas();
  };
  CHECK(mentions(thrown_by<error>([&] { run({"live.item"}); }), "renamed during the export"));
}

TEST_CASE_METHOD(two_schemas, "A schema renamed between tables fails the export", "[parallel]") {
  admin.execute_script("create view first as select 1");
  // The note that the view cannot be split comes when every table is locked, and none is read.
  job_monitor renaming{[&, is_done = false](std::string_view) mutable {
    if (!std::exchange(is_done, true)) swap_schemas();
  }};
  options.each.monitor = &renaming;
  const temp_directory directory;
  CHECK(mentions(thrown_by<error>([&] {
                   export_tables(connect(), {{"first"}, {"live.item"}}, directory.path(),
                                 compression::none, options);
                 }),
                 "renamed"));
}

TEST_CASE_METHOD(two_schemas, "A schema renamed since a given snapshot is refused", "[parallel]") {
  connection holding{conninfo};
  const snapshot_holder holder{holding, {"live.item"}};
  options.each.snapshot = holder.id();
  options.part = {1, 2};
  const auto query_all = [&] { export_query(admin, "table live.item", *this, options.each); };
  swap_schemas();
  CHECK(mentions(thrown_by<error>([&] { run({"live.item"}); }),
                 "next.item was renamed to live.item"));
  CHECK(mentions(thrown_by<error>(query_all), "renamed"));
  admin.execute_script("drop table live.item; create table live.item as select 1");
  CHECK(mentions(thrown_by<error>(query_all), "created after"));
}

TEST_CASE_METHOD(parallel_fixture, "A partition attached since the snapshot is never read",
                 "[parallel]") {
  admin.execute_script(partitions_sql);
  connection holding{conninfo};
  const snapshot_holder holder{holding, {"whole", "item"}};
  options.each.snapshot = holder.id();
  options.jobs = GENERATE(1U, 2U);
  admin.execute_script(
      "alter table whole attach partition three for values in (3);"
      "create table late as table item; alter table late inherit item");
  CHECK(same_rows(run({"whole"}), "1\n2\n"));
  CHECK(same_rows(run({"whole", {}, "id > 0"}), "1\n2\n"));
  CHECK(same_rows(run({"item"}), copy("table only item")));
  CHECK(mentions(thrown_by<error>([&] { run({"over_whole"}); }), "attached"));
  CHECK(mentions(thrown_by<error>([&] { export_query(admin, "table whole", *this, options.each); }),
                 "attached"));
}

TEST_CASE_METHOD(parallel_fixture, "A function's table, truncated meanwhile, fails the export",
                 "[parallel]") {
  admin.execute_script(
      "create function items() returns setof item language plpgsql as "
      "'begin return query table item; end'; create view through as select * from items()");
  job_monitor refilling{[&](std::string_view /*that it cannot be split*/) {
    admin.execute_script("truncate item; insert into item values (1)");
  }};
  options.each.monitor = &refilling;
  CHECK(mentions(thrown_by<error>([&] { run({"through"}); }), "truncated or rewritten"));
}

TEST_CASE_METHOD(parallel_fixture, "Tables that overlap give each row once", "[parallel]") {
  admin.execute_script(partitions_sql);
  admin.execute_script(
      "create table parent (id int); create table child (more int) inherits (parent);"
      "create table grandchild () inherits (child); insert into parent values (1);"
      "insert into child values (2, 2); insert into grandchild values (3, 3)");
  options.jobs = GENERATE(1U, 2U);
  const temp_directory directory;
  export_tables(connect(), {{"parent"}, {"child"}, {"one"}, {"whole"}, {"parallel.parent"}},
                directory.path(), compression::none, options);
  const std::vector<std::string> rows = parts_by_table(directory, 4);
  CHECK(rows[0] == "1\n");
  CHECK(same_rows(rows[1], "2\t2\n3\t3\n"));
  CHECK(rows[2] == "1\n");
  CHECK(rows[3] == "2\n");
}

}  // namespace pgflume::test
