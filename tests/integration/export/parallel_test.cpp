// What a table's export holds.
#include "integration/export/parallel.hpp"

#include <filesystem>

#include "support/files.hpp"
#include "support/pgbouncer.hpp"
#include "support/process.hpp"

namespace pgflume::test {

namespace fs = std::filesystem;

TEST_CASE_METHOD(parallel_fixture, "Several jobs write one header and each row once",
                 "[parallel]") {
  admin.execute("analyze item");
  options.each.wire = GENERATE(wire_mode::automatic, wire_mode::copy);
  options.each.output.header = true;
  const std::string header = "id\tname\tat\n";
  CHECK(run({"item"}).starts_with(header));
  CHECK(same_rows(output, header + copy("table item")));
  CHECK(stats.rows == item_rows);
  CHECK(stats.bytes == output.size());
  CHECK(stats.expected_rows.value_or(0) + 1 >= item_rows);
  CHECK(has_no_warning());
}

TEST_CASE_METHOD(parallel_fixture, "Rows wider than any buffer stay whole", "[parallel]") {
  admin.execute(
      "create table wide as select id, repeat(name, case id % 1000 when 0 then 20000 else 1 end) "
      "from item");
  CHECK(same_rows(run({"wide"}), copy("table wide")));
}

TEST_CASE_METHOD(parallel_fixture, "Columns, a condition and its values select", "[parallel]") {
  options.jobs = GENERATE(1U, 3U);
  CHECK(same_rows(run({"item", {"name", "id"}, "id < $1 or id > $2 -- ends", {"10", "19000"}}),
                  copy("select name, id from item where id < 10 or id > 19000")));
  CHECK_FALSE(stats.expected_rows);
  CHECK_THROWS_AS(run({"item", {}, "true) or (true"}), server_error);
  CHECK_THROWS_AS(run({"item", {"Name"}}), server_error);
  CHECK_THROWS_AS(run({"item; select 1"}), server_error);
}

TEST_CASE_METHOD(parallel_fixture, "An error points at no place in SQL that the caller never saw",
                 "[parallel]") {
  for (const table_selection& faulty :
       {table_selection{"item", {"absent"}}, table_selection{"item", {}, "absent > 1"}}) {
    const auto failure = thrown_by<server_error>([&] { run(faulty); });
    CHECK(failure.sqlstate() == "42703");
    CHECK(failure.fields().position == 0);
  }
}

TEST_CASE_METHOD(parallel_fixture, "Every kind of table gives its select *", "[parallel]") {
  admin.execute_script(R"(
    create table parted (id int, name text) partition by range (id);
    create table low partition of parted for values from (0) to (3000);
    create table high (name text, id int);
    alter table parted attach partition high default;
    insert into parted select id, name from item;
    create table parent (id int);
    create table child (more text) inherits (parent);
    insert into parent values (0);
    insert into child select id, name from item;
    create table "Odd ""name"".x" ("a b" int, twice int generated always as ("a b" * 2) stored);
    insert into "Odd ""name"".x" select id from item;
    create materialized view stored as table item;
    create table empty (id int) partition by hash (id))");
  for (const std::string name : {"parted", "parent", R"("Odd ""name"".x")", "stored", "empty"}) {
    CAPTURE(name);
    CHECK(same_rows(run({name}), copy("table " + name)));
    CHECK(connections == (name == "empty" || !splits_tables() ? 1 : 3));
  }
  CHECK(has_no_warning());
}

TEST_CASE_METHOD(parallel_fixture, "What cannot be split is read whole, with the reason",
                 "[parallel]") {
  admin.execute_script(R"(
    create view seen as table item;
    create extension if not exists file_fdw schema parallel;
    create server parallel_files foreign data wrapper file_fdw;
    create table mixed as select id from item;
    create foreign table far () inherits (mixed) server parallel_files options (program 'seq 3'))");
  CHECK(same_rows(run({"seen"}), copy("table seen")));
  CHECK(warned("parallel.seen cannot be split, because it is a view"));
  for (const std::string name : {"far", "mixed"}) {
    CHECK(same_rows(run({name}), copy("table " + name)));
    CHECK(warned(name + " cannot be split, because \"far\" is a foreign table"));
    CHECK(connections == 1);
  }
}

TEST_CASE_METHOD(parallel_fixture, "Column grants and row security are obeyed", "[parallel]") {
  admin.execute_script(
      "create role parallel_reader login; grant usage on schema parallel to parallel_reader;"
      "grant select (id) on item to parallel_reader");
  CHECK(same_rows(run({"item", {"id"}}, "user=parallel_reader"), copy("select id from item")));
  CHECK(warned("only some of its columns"));

  admin.execute_script(
      "grant select on item to parallel_reader; alter table item enable row level security;"
      "create policy even on item using (id % 2 = 0)");
  CHECK(mentions(thrown_by<usage_error>([&] { run({"item"}, "user=parallel_reader"); }),
                 "row-level security filters parallel.item"));
  options.enable_row_security = true;
  CHECK(same_rows(run({"item"}, "user=parallel_reader"),
                  copy("select * from item where id % 2 = 0")));
}

TEST_CASE_METHOD(parallel_fixture, "A pool smaller than the jobs is enough", "[parallel]") {
  const pgbouncer pooler{shared_server(), GENERATE(1, 2)};
  const connector through_pooler = [&] { return connection{pooler.conninfo()}; };
  options.jobs = 4;
  export_table(through_pooler, {"parallel.item"}, *this, options);
  CHECK(same_rows(output, copy("table item")));
  CHECK(through_pooler().fetch_value<std::int64_t>(
            "select count(*) from pg_settings where source = 'session' and name ~ "
            "'seqscan|parallel|jit|timeout'") == 0);
}

TEST_CASE_METHOD(parallel_fixture, "Shares add up though the table grows", "[parallel]") {
  admin.execute("create view seen as table item");
  const std::string name = GENERATE("item", "seen");
  const std::string before = copy("table item");
  connection holding{conninfo};
  snapshot_holder holder{holding, {name}};
  options.each.snapshot = holder.id();
  std::string all;
  for (std::uint32_t number = 1; number <= 3; ++number) {
    options.part = {number, 3};
    options.jobs = number;
    all += run({name});
    if (name == "item" && splits_tables()) CHECK(stats.rows > item_rows / 4);
    admin.execute_script("insert into item table item; update item set id = -id where id % 7 = 0");
  }
  CHECK(same_rows(all, before));

  holder.release();
  CHECK(mentions(thrown_by<usage_error>([&] { run({name}); }), "must stay open"));
}

TEST_CASE_METHOD(parallel_fixture, "Impossible jobs and shares are refused unconnected",
                 "[parallel]") {
  options = GENERATE(table_export_options{.jobs = 0}, table_export_options{.part = {0, 1}},
                     table_export_options{.part = {3, 2}}, table_export_options{.part = {1, 2}});
  CHECK_THROWS_AS(run({"item"}), usage_error);
  CHECK(connections == 0);
}

TEST_CASE_METHOD(parallel_fixture, "A directory holds complete parts and a true manifest",
                 "[parallel]") {
  admin.execute(R"(create table "../é x" as select 1 as id)");
  const temp_directory directory;
  const std::vector<table_selection> tables{{"item"}, {R"("../é x")"}};
  const auto write_share = [&](std::uint32_t number) {
    options.part = {number, 2};
    export_tables(connect(), tables, directory.path(), compression::gzip, options);
  };
  const auto rows_of = [&](const char* table) {
    return output_of({"python3", "-c", R"(
import gzip, json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).glob("manifest-?-of-2.json"):
    table = json.loads(path.read_bytes())["tables"][int(sys.argv[2])]
    for part in table["parts"]:
        packed = (path.parent / part["file"]).read_bytes()
        header, *rows = gzip.decompress(packed).decode().splitlines(True)
        assert header.split() == [column["name"] for column in table["columns"]]
        assert (len(packed), len(rows)) == (part["bytes"], part["rows"])
        sys.stdout.writelines(rows))",
                      directory.path(), table});
  };
  connection holding{conninfo};
  const snapshot_holder holder{holding, {tables[0].name, tables[1].name}};
  options.each.snapshot = holder.id();
  options.each.output.header = true;

  write_share(2);
  CHECK(mentions(thrown_by<usage_error>([&] { write_share(2); }), "there already"));
  options.each.output.null = "other";
  CHECK(mentions(thrown_by<usage_error>([&] { write_share(1); }), "not of this export"));
  options.each.output.null.reset();
  options.part = {1, 2};
  const connector elsewhere = connect("options='-csearch_path=parallel -ctimezone=Asia/Tokyo'");
  CHECK(mentions(thrown_by<usage_error>([&] {
                   export_tables(elsewhere, tables, directory.path(), compression::gzip, options);
                 }),
                 "session settings"));
  write_share(1);
  CHECK(same_rows(rows_of("0"), copy("table item")));
  CHECK(rows_of("1") == "1\n");
}

TEST_CASE_METHOD(parallel_fixture, "A failed export leaves its directory empty", "[parallel]") {
  admin.execute("create view first as select 1");
  const temp_directory directory;
  const auto write = [&](const std::string& condition) {
    export_tables(connect(), {{"first"}, {"item", {}, condition}}, directory.path(),
                  compression::none, options);
  };
  CHECK(thrown_by<server_error>([&] { write("1 / (id - 19000) < 5"); }).sqlstate() == "22012");
  CHECK(fs::is_empty(directory.path()));
  write("");
  CHECK(read_file(directory / "1-parallel.first-1.tsv") == "1\n");
  const std::string manifest = read_file(directory / "manifest.json");
  CHECK_THROWS_AS(write(""), usage_error);
  CHECK(read_file(directory / "manifest.json") == manifest);
}

}  // namespace pgflume::test
