// JSON Lines in which an object lacks a key.

#include "upsert/upserting.hpp"

namespace pgflume::test {
namespace {

// Well over the sample, and over a batch.
std::string many_whole_objects() {
  std::string text;
  for (int at = 1; at <= 30000; ++at)
    text += json_lines({"'a':" + std::to_string(at) + ",'b':'v'"});
  return text;
}

TEST_CASE("an absent key keeps the stored value, and null does not", "[rowload]") {
  const scratch_table scratch{"a int primary key, b text default 'new', c int",
                              "insert into t values (1, 'old', 1), (2, 'old', 2), (3, 'old', 3)"};
  arguments flags = updating_json;
  flags.emplace_back(GENERATE("--wire=auto", "--wire=text"));
  check_ends(scratch.load(json_lines({"'a':1,'c':10", "'a':2,'b':null", "'a':3", "'a':4,'c':4",
                                      "'a':5,'b':'x'", "'a':5,'c':5"}),
                          flags),
             0);
  CHECK(rows_of_t() == "1,old,10\n2,,2\n3,old,3\n4,new,4\n5,x,5");
}

TEST_CASE("an absent key gets any kind of default", "[rowload]") {
  const scratch_table scratch{"", R"(
    drop table t; create sequence numbers; create domain counted as int not null default nextval('numbers');
    create table t (a int primary key, b counted, c int generated always as identity,
      d char(3) default 'abc', e numeric(4, 1) default 1.26, f text, g aclitem default '=r/postgres'))"};
  const std::string action = GENERATE("-q", "--on-conflict=skip", "--on-conflict=update");
  check_ends(scratch.load(json_lines({"'a':1,'b':9,'c':9,'d':null,'e':2,'f':'x','g':null", "'a':2",
                                      "'a':3,'f':'y'"}),
                          {"-Fjsonl", action}),
             0);
  CHECK(rows_of_t() == "1,9,9,,2.0,x,\n2,1,1,abc,1.3,,=r/postgres\n3,2,2,abc,1.3,y,=r/postgres");
}

TEST_CASE("a key that is first absent far into a file gets its default", "[rowload]") {
  const scratch_table scratch{"a int check (a >= 0), b text default 'new'"};
  const std::string flag = GENERATE("-q", "-j2", "--truncate", "--reject-file=/dev/null");
  const std::string text = many_whole_objects() + json_lines({"'a':0"}) + many_whole_objects();
  if (flag == "-q") {
    check_loads_nothing(scratch.load(text + json_lines({"'a':-1"}), {"-Fjsonl"}), "line 60002");
  }
  check_ends(scratch.load(text, {"-Fjsonl", flag}), 0);
  CHECK(answer("select b, count(*) from t group by b order by b") == "new,1\nv,60000");
}

TEST_CASE("objects go straight to COPY unless a default is needed", "[rowload]") {
  const scratch_table scratch{"a int, b text default 'new', sent_by text default current_query()"};
  check_ends(scratch.load(json_lines({"'a':1,'b':'x'", "'b':'y'"}), {"-Fjsonl", "--columns=a,b"}),
             0);
  CHECK(answer("select count(*) from t where sent_by like 'copy %'") == "2");
}

TEST_CASE("absent keys fire a statement trigger once, with rejects too", "[rowload]") {
  const std::string fallback = GENERATE("", "new");
  const scratch_table scratch{
      "a int, b text" + (fallback.empty() ? "" : " default '" + fallback + '\''),
      "create table fired (n int);" +
          trigger("after insert", "statement", "insert into fired values (1); return null;")};
  const std::string good = json_lines({"'a':1,'b':'x\\ty'", "'a':2"});
  check_ends(scratch.load(good, {"-Fjsonl"}), 0);
  check_ends(scratch.sift(good + json_lines({"'a':'bad'"}), {"-Fjsonl"}), 3);
  CHECK(rows_of_t() == "1,x\ty\n1,x\ty\n2," + fallback + "\n2," + fallback);
  CHECK(answer("select count(*) from fired") == "2");
}

TEST_CASE("an absent key's default may itself conflict", "[rowload]") {
  const scratch_table scratch{"a int primary key default 1, b text, c text",
                              "insert into t values (1, 'old', 'old')"};
  check_ends(scratch.load(json_lines({"'b':'x'", "'a':2,'c':'y'", "'b':'z'"}), updating_json), 0);
  CHECK(rows_of_t() == "1,z,old\n2,,y");
}

TEST_CASE("key sets that alternate take no statement each", "[rowload]") {
  const scratch_table scratch{
      "a int primary key, b int, c int",
      "create table fired (n int);" +
          trigger("after insert", "statement", "insert into fired values (1); return null;")};
  std::string text;
  for (int at = 0; at < 20000; ++at) {
    text += json_lines(
        {"'a':" + std::to_string(at % 3) + (at % 2 == 0 ? ",'b':" : ",'c':") + std::to_string(at)});
  }
  check_ends(scratch.load(text, updating_json), 0, "20,000 rows");
  CHECK(rows_of_t() == "0,19998,19995\n1,19996,19999\n2,19994,19997");
  CHECK(answer("select count(*) from fired") == "3");
}

TEST_CASE("a default does not bring a table's rules into a plain load", "[rowload]") {
  const scratch_table scratch{"a int, b int default 1",
                              "create rule none as on insert to t do instead nothing"};
  check_loads_nothing(scratch.load(json_lines({"'a':1,'b':2", "'a':2"}), {"-Fjsonl"}), "rules");
}

TEST_CASE("a key that is drawn never passes for another row's", "[rowload]") {
  const scratch_table scratch{"id serial primary key, name text", "insert into t values (1, 'Al')"};
  const std::string file = scratch.file("in.jsonl", R"({"id":2,"name":"Ann"}
{"name":"Bob"}
)");
  check_ends(run(load_command({"-t", "t", "--on-conflict", GENERATE("update", "skip"), file})), 0);
  CHECK(rows_of_t() == "1,Al\n2,Ann\n3,Bob");
}

}  // namespace
}  // namespace pgflume::test
