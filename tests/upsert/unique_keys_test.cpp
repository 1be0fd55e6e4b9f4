// Which rows share a key is for the index and the triggers to say.

#include "support/server_version.hpp"
#include "upsert/upserting.hpp"

namespace pgflume::test {
namespace {

// The column c, which the file lacks, decides between ON CONFLICT and a join.
void check_cases(const std::string& setup, const std::string& type, const std::string& index,
                 const std::string& expected) {
  for (const std::string check : {"", "check (c is null)"}) {
    CAPTURE(type, index, check);
    const scratch_table scratch{"", "drop table t;" + setup + "create table t (a " + type +
                                        ", b int, c int " + check + ");" + index};
    check_ends(scratch.load("a,b\na,1\nA,2\na,3\nb,4\n", updating), 0, "4 rows");
    check_ends(scratch.load("a,b\nB,5\n", updating), 0);
    CHECK(answer("select a, b from t order by b") == expected);
  }
}

constexpr const char* cases_apart = "A,2\na,3\nb,4\nB,5";
constexpr const char* cases_together = "a,3\nb,5";

TEST_CASE("the index's collation decides what is a repeat", "[rowload]") {
  if (skips_without_icu()) return;
  const std::string blind =
      "create collation blind (provider = icu, locale = '@colStrength=secondary', "
      "deterministic = false);";
  const std::string exact_index = "create unique index on t (a collate \"C\");";
  const std::string blind_index = "create unique index on t (a collate blind);";
  check_cases(blind, "text collate blind", exact_index, cases_apart);
  check_cases(blind, "text", blind_index, cases_together);
  check_cases(blind, "text", blind_index + exact_index, cases_together);
}

TEST_CASE("the index's operator class decides what is a repeat", "[rowload]") {
  check_cases("", "varchar(5)", "create unique index on t (a text_pattern_ops)", cases_apart);
  check_cases("create type e as enum ('a', 'A', 'b', 'B'); create domain d as e;", "d",
              "create unique index on t (a)", cases_apart);
  if (answer("select count(*) from pg_available_extensions where name = 'citext'") == "0") {
    WARN("skipped: the server has no citext");
    return;
  }
  const std::string citext = "create extension citext;";
  check_cases(citext, "citext", "create unique index on t (a)", cases_together);
  check_cases(citext, "citext", "create unique index on t (a text_ops)", cases_apart);
}

TEST_CASE("a trigger may give each row its key", "[rowload]") {
  SECTION("one of its own") {
    const scratch_table scratch{
        "a int primary key, b text",
        "create sequence numbers;" +
            trigger("before insert", "row", "new.a = nextval('numbers'); return new;")};
    check_ends(scratch.load("0,x\n0,y\n0,z\n", updating), 0);
    CHECK(rows_of_t() == "1,x\n2,y\n3,z");
  }
  SECTION("that of another row") {
    const scratch_table scratch{
        "a text primary key, b int",
        trigger("before insert", "row", "new.a = lower(new.a); return new;")};
    check_ends(scratch.load("a,b\nx,1\nx,2\nX,3\nY,4\n", updating), 0);
    CHECK(rows_of_t() == "x,3\ny,4");
  }
}

TEST_CASE("NULL keys conflict where the index says so", "[rowload]") {
  if (server_version() < 15) {
    WARN("skipped: NULLS NOT DISTINCT needs PostgreSQL 15");
    return;
  }
  const scratch_table scratch{"a int unique nulls not distinct, b text not null, c int"};
  check_ends(
      scratch.load(json_lines({"'a':null,'b':'x'", "'c':1", "'a':1,'b':'y'"}), updating_json), 0);
  CHECK(rows_of_t() == "1,y,\n,x,1");
}

TEST_CASE("a key WITHOUT OVERLAPS leaves the update to a unique key", "[rowload]") {
  if (server_version() < 18) {
    WARN("skipped: WITHOUT OVERLAPS needs PostgreSQL 18");
    return;
  }
  const scratch_table scratch{
      "a int unique, b int4range, c int4range, primary key (b, c without overlaps)"};
  const std::string csv = "a;b;c\n1;[1,2);[1,5)\n1;[1,2);[2,6)\n";
  check_ends(scratch.load(csv, updating), 0);
  check_ends(scratch.load(csv, {"--on-conflict=skip"}), 0, "2 skipped");
  CHECK(answer("select a, lower(c) from t") == "1,2");
}

TEST_CASE("rows may swap values of a deferrable key, however far apart", "[rowload]") {
  const int last = GENERATE(3, 3000);
  const scratch_table scratch{
      std::string{"a int primary key, c text, b int unique deferrable initially "} +
          GENERATE("deferred", "immediate"),
      "insert into t (a, b) select i, i from generate_series(1, " + std::to_string(last) + ") i"};
  std::string csv = "a,b,c\n";
  for (int at = 1; at <= last; ++at) {
    csv +=
        std::to_string(at) + ',' + std::to_string(at % (last - 1) == 1 ? last + 1 - at : at) + ',';
    csv.append(10'000, 'x') += '\n';
  }
  if (GENERATE(false, true)) {
    check_ends(scratch.sift(csv + "0,2,taken\n", updating), 3, "1 rejected");
  } else {
    check_ends(scratch.load(csv, updating), 0);
  }
  CHECK(answer("select count(*), sum(a), sum(b) from t where a <> b") ==
        "2," + std::to_string(last + 1) + ',' + std::to_string(last + 1));
}

TEST_CASE("a later record may mend a deferred foreign key, however far apart", "[rowload]") {
  const int last = GENERATE(3, 3000);
  const scratch_table scratch{
      "a int primary key, c text, b int",
      "create table parent as select 1 as id; alter table parent add primary key (id); "
      "alter table t add foreign key (b) references parent deferrable initially deferred"};
  std::string csv = "a,b,c\n0,2,broken\n";
  for (int at = 1; at <= last; ++at)
    (csv += std::to_string(at) + ",1,").append(10'000, 'x') += '\n';
  check_ends(scratch.load(csv + "0,1,mended\n", updating), 0);
  CHECK(answer("select c from t where a = 0") == "mended");
}

TEST_CASE("conflicts are settled in a table of 1,600 columns", "[rowload]") {
  std::string columns = "c1 int primary key";
  std::string zeros;
  std::string members;
  for (int at = 2; at < 1600; ++at) {
    columns += ", c" + std::to_string(at) + " int2";
    zeros += ",0";
    members += ",'c" + std::to_string(at) + "':0";
  }
  const scratch_table scratch{columns + ", last int2"};
  const std::string csv = '1' + zeros + ",1\n1" + zeros + ",2\n";
  check_ends(scratch.load(csv, {"--on-conflict=skip"}), 0);
  CHECK(answer("select last from t") == "1");
  check_ends(scratch.load(csv, updating), 0);
  CHECK(answer("select last from t") == "2");
  const std::string whole = json_lines({"'c1':1" + members + ",'last':3"});
  check_ends(scratch.load(whole, updating_json), 0);
  check_fails(scratch.load(whole + json_lines({"'c1':1"}), updating_json), 1, "1,600 columns");
  CHECK(answer("select last from t") == "3");
}

TEST_CASE("no name or default upsets the statements of an upsert", "[rowload]") {
  const scratch_table scratch{
      R"(step int primary key, found text not null default '$q$', "$qq$" int, done int, s int, t int)",
      GENERATE(as<std::string>{}, "", trigger("before insert", "row", "return new;"))};
  check_ends(scratch.load(json_lines({"'step':1,'$qq$':1,'done':2", "'step':1,'s':3,'t':4",
                                      "'step':2,'found':'x'"}),
                          updating_json),
             0);
  CHECK(rows_of_t() == "1,$q$,1,2,3,4\n2,x,,,,");
}

}  // namespace
}  // namespace pgflume::test
