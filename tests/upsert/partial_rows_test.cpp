// --on-conflict update from a file that has only some columns.

#include "upsert/upserting.hpp"

namespace pgflume::test {
namespace {

TEST_CASE("rows are updated although a new one would need another column", "[rowload]") {
  const std::string name = GENERATE("text not null", "required", "text check (name is not null)");
  const std::string more = GENERATE(as<std::string>{}, "", "create unique index on t (name)",
                                    trigger("before insert or update", "row", "return new;"),
                                    trigger("before update", "row", "return new;"));
  CAPTURE(name, more);
  const scratch_table scratch{"",
                              "drop table t; create domain required as text not null;"
                              "create table t (id int primary key, name " +
                                  name + ", price int);" +
                                  "insert into t values (1, 'a', 1), (2, 'b', 2);" + more};
  check_ends(scratch.load("id,price\n1,10\n2,20\n1,11\n", updating), 0);
  CHECK(rows_of_t() == "1,a,11\n2,b,20");

  const std::string with_new_row = "id,price\n1,5\n3,5\n2,5\n";
  const process_result failed = scratch.load(with_new_row, updating);
  check_fails(failed, 1, "in.csv, line 3");
  CHECK(!contains(failed.err, "pgflume_staging"));
  CHECK(rows_of_t() == "1,a,11\n2,b,20");
  check_ends(scratch.sift(with_new_row, updating), 3, "2 loaded, 1 rejected");
  CHECK(scratch.rejects() == "id,price\n3,5\n");
  CHECK(rows_of_t() == "1,a,5\n2,b,5");
}

TEST_CASE("a new row is named although its defaults differ at each try", "[rowload]") {
  const scratch_table scratch{"id int primary key, name text not null, price int, n serial",
                              trigger("before update", "row", "return new;")};
  check_loads_nothing(scratch.load("id,price\n1,1\n", updating), "in.csv, line 2");
}

TEST_CASE("a partial update that a trigger skips inserts nothing", "[rowload]") {
  const scratch_table scratch{
      "id int primary key, name text not null, price int",
      "insert into t values (1, 'a', 1), (2, 'b', 2); create trigger same before update on t "
      "for each row execute function suppress_redundant_updates_trigger()"};
  check_ends(scratch.load("id,price\n1,1\n2,3\n", updating), 0, "1 updated, 1 unchanged");
  check_ends(scratch.load("id,price\n1,1\n2,4\n2,4\n", updating), 0, "1 updated, 2 unchanged");
  check_ends(scratch.load("id\n1\n2\n", {"--on-conflict=update", "--header"}), 0,
             "0 updated, 2 unchanged");
  CHECK(rows_of_t() == "1,a,1\n2,b,4");
}

TEST_CASE("a partial update reaches partitions, and no inheritance child", "[rowload]") {
  const scratch_table scratch{"id int primary key, name text not null, price int", R"(
    create table child () inherits (t); insert into child values (1, 'child', 1);
    insert into t values (1, 'a', 1);
    create table parted (like t including all) partition by hash (id);
    create table part partition of parted for values with (modulus 1, remainder 0);
    insert into parted values (1, 'a', 1))"};
  check_ends(scratch.load("id,price\n1,2\n", updating), 0);
  CHECK(answer("select * from t order by name") == "1,a,2\n1,child,1");
  check_ends(run(load_command({"-t", "parted", updating[0], scratch.directory / "in.csv"})), 0);
  CHECK(answer("table parted") == "1,a,2");
}

TEST_CASE("a domain's default is drawn once for each row", "[rowload]") {
  const scratch_table scratch{"a int primary key, b text", R"(
    create sequence numbers; create domain counted as int default nextval('numbers');
    alter table t add c counted)"};
  check_ends(
      scratch.load("a,b\n1,x\n2,y\n", {GENERATE("--on-conflict=skip", "--on-conflict=update")}), 0);
  CHECK(rows_of_t() == "1,x,1\n2,y,2");
  CHECK(answer("select last_value from numbers") == "2");
}

TEST_CASE("files with different columns are upserted in turn", "[rowload]") {
  const scratch_table scratch{"a int primary key, b text, c text"};
  const std::string first = scratch.file("first.csv", "a,b\n1,x\n");
  const std::string second =
      scratch.file("second.jsonl", json_lines({"'a':1,'c':'y'", "'a':2,'b':'z'"}));
  check_ends(scratch.sift("a,b\nbad,x\n2,last\n", {updating[0], first, second}), 3);
  CHECK(rows_of_t() == "1,x,y\n2,last,");
}

}  // namespace
}  // namespace pgflume::test
