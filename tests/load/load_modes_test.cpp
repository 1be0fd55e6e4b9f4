// --truncate, sequences, kinds of table, and the command line.

#include <string>

#include "tools/loading.hpp"

namespace pgflume::test {
namespace {

TEST_CASE("--truncate replaces the rows only if the load succeeds", "[rowload]") {
  const scratch_table scratch{"a int, b text", "insert into t values (0, 'old')"};
  check_fails(scratch.load("1,x\nbad,y\n", {"--truncate"}), 1, "line 2");
  CHECK(rows_of_t() == "0,old");
  check_ends(scratch.load("1,x\n 2,y\n", {"--truncate"}), 0);
  CHECK(rows_of_t() == "1,x\n2,y");
  check_ends(scratch.sift("3,x\nbad,y\n", {"--truncate"}), 3);
  CHECK(rows_of_t() == "3,x");
  check_ends(scratch.load("", {"--truncate"}), 0);
  CHECK(count_of_t() == "0");
}

TEST_CASE("--truncate keeps the rows if a dump fails before its first byte", "[rowload]") {
  const scratch_table scratch{"a int, b text", "insert into t values (0, 'old')"};
  const auto pipe = [](const std::string& dump_flags, const std::string& load_flags) {
    return run(in_shell(
        R"("$1" -d "$3" $4 | "$2" -d "$3" -t t --truncate $5)",
        {PGFLUME_ROWDUMP, PGFLUME_ROWLOAD, shared_server().conninfo(), dump_flags, load_flags}));
  };
  check_ends(pipe("-t absent -F binary", ""), 1, "standard input: it is empty");
  check_ends(pipe("-t absent -F binary", "-F binary"), 1, "nothing was loaded");
  check_ends(pipe("-t absent --compress gzip", "-F text --compress gzip"), 1, "cut short");
  CHECK(rows_of_t() == "0,old");
  shared_server().psql("create table bare (like t)");
  check_ends(pipe("-t bare", "-F text"), 0);
  CHECK(count_of_t() == "0");
}

TEST_CASE("--truncate freezes the rows where that is allowed", "[rowload]") {
  const scratch_table scratch{"a int, sent_by text default current_query()"};
  const arguments flags{"--truncate", "--columns=a"};
  check_ends(scratch.load("1\n 2\n", flags), 0);
  CHECK(answer("select count(*) from t where sent_by like '%freeze%'") == "2");
  check_ends(run(load_command({"-t", "t", "--truncate", "--columns=a"},
                              "options=-cdefault_transaction_isolation=serializable"),
                 {.input = "3\n"}),
             0);
  CHECK(answer("select a from t") == "3");
}

TEST_CASE("partitioned tables, parents and views load as COPY loads them", "[rowload]") {
  const scratch_table scratch{"a int, b text", R"(
    create table child () inherits (t); insert into child values (9, 'child');
    create table parted (a int, b text) partition by list (a);
    create table part partition of parted for values in (1, 2); insert into part values (2, 'old');
    create view seen as table t;
    create function pass() returns trigger language plpgsql
      as $$ begin insert into t values (new.*); return new; end $$;
    create trigger pass instead of insert on seen for each row execute function pass())"};
  const std::string file = scratch.file("one.csv", "1,x\n");
  check_ends(run(load_command({"-t", "parted", "--truncate", file})), 0);
  check_fails(run(load_command({"-t", "parted", scratch.file("stray.csv", "2,x\n3,x\n")})), 1,
              "line 2");
  CHECK(answer("table parted") == "1,x");
  check_ends(run(load_command({"-t", "t", "--truncate", file})), 0, "keep their rows");
  check_ends(run(load_command({"-t", "seen", file})), 0);
  CHECK(rows_of_t() == "1,x\n1,x\n9,child");
}

TEST_CASE("a role needs no more rights than COPY does", "[rowload]") {
  const scratch_table scratch{"a int, b text", R"(
    grant usage on schema public to public; grant insert (a) on t to pg_monitor)"};
  const std::string session = "options=-crole=pg_monitor";
  check_loads_nothing(
      run(load_command({"-t", "t", "--reject-file", scratch.directory / "bad"}, session),
          {.input = "1\tx\n"}),
      "permission denied");
  check_ends(run(load_command({"-t", "t", "--columns=a"}, session), {.input = "1\n"}), 0);
  CHECK(rows_of_t() == "1,");
}

TEST_CASE("a row that a policy refuses is a bad record", "[rowload]") {
  const scratch_table scratch{"a int primary key, b text", R"(
    grant usage on schema public to public; grant all on t to pg_monitor;
    alter table t enable row level security; create policy small on t using (a < 10))"};
  const std::string session = "options=-crole=pg_monitor";
  arguments flags{"-t", "t", scratch.file("in.csv", "1,x\n20,y\n3,z\n")};
  check_loads_nothing(run(load_command(flags, session)), "row-level security");
  flags.emplace_back("--on-conflict=skip");
  check_loads_nothing(run(load_command(flags, session)), "in.csv, line 2");
  flags.insert(flags.end(), {"--reject-file", scratch.directory / "bad.csv"});
  check_ends(run(load_command(flags, session)), 3, "row-level security");
  CHECK(rows_of_t() == "1,x\n3,z");
  CHECK(scratch.rejects() == "20,y\n");
}

TEST_CASE("a sequence that is left behind is named, with the remedy", "[rowload]") {
  const scratch_table scratch{
      GENERATE("a serial, b text", "a int generated always as identity, b text")};
  CHECK(!contains(scratch.load("x\n", {"--columns=b"}).err, "sequence"));
  const process_result behind = scratch.load("5,y\n");
  check_ends(behind, 0, "the sequence public.t_a_seq is behind column \"a\"");
  const std::size_t remedy = behind.err.find("select setval");
  shared_server().psql(behind.err.substr(remedy, behind.err.find('\n', remedy) - remedy));
  CHECK(!contains(scratch.load("4,z\n").err, "sequence"));
  CHECK(answer("select nextval('t_a_seq')") == "6");
}

TEST_CASE("rows that a trigger drops are counted", "[rowload]") {
  const scratch_table scratch{
      "a int, b text",
      trigger("before insert", "row", "if new.a = 2 then return null; end if; return new;")};
  check_ends(scratch.load(numbered(1, 3)), 0, "3 records read: 2 loaded, 1 dropped by a trigger");
}

TEST_CASE("rowload reports as rowdump does", "[rowload]") {
  const scratch_table scratch{"a int, b text"};
  check_ends(scratch.load("1,x\n2,y\n"), 0, "rowload: 2 rows, 8 bytes in ");
  CHECK(scratch.load("1,x\n", {"-q", "--no-header"}).err.empty());
  check_ends(scratch.load("1,x\n", {"-q", "--stats"}), 0, "waiting for the server");
  check_fails(run(load_command({"-t", "t"}, "dbname=absent")), 2, "absent");
  CHECK(contains(output_of({PGFLUME_ROWLOAD, "--help"}), "not atomic"));
}

TEST_CASE("a mistake on the command line loads nothing", "[rowload]") {
  const scratch_table scratch{"a int, b text"};
  const auto check = [&](arguments flags, const std::string& message) {
    check_fails(scratch.load("1,x\n", std::move(flags)), 1, message);
  };
  check({"-j2", "--truncate"}, "leave out -j");
  check({"-j2", "--on-conflict=skip"}, "leave out -j");
  check({"--on-conflict=merge"}, "update");
  check({"--reject-limit=1"}, "needs --reject-file");
  check({"--reject-file", scratch.directory / "in.csv"}, "would replace the input");
  check({"--header", "--no-header"}, "only one");
  check({"--wire=copy"}, "--wire");
  check({"--frob"}, "unknown option --frob");
  check({"absent.csv"}, "absent.csv");
  check({"--from-table=t"}, "directory");
  check_fails(run(load_command({})), 1, "-t TABLE");
  check_fails(run(load_command({"-t", "t; drop table t"})), 1, "nothing was loaded");
  check_loads_nothing(run(load_command({"-t", "absent"})), "does not exist");
}

}  // namespace
}  // namespace pgflume::test
