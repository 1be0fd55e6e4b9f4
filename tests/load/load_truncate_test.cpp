// --truncate, and the inputs and tables that it refuses.

#include <string>

#include "load/sources.hpp"

namespace pgflume::test {
namespace {

constexpr const char* old_row_sql = "insert into t values (0, 'old');";

TEST_CASE("--truncate replaces the rows only if the load succeeds", "[rowload]") {
  const scratch_table scratch{"a int, b text", old_row_sql};
  check_fails(scratch.load("1,x\nbad,y\n", {"--truncate"}), 1, "line 2");
  CHECK(rows_of_t() == "0,old");
  check_ends(scratch.load("1,x\n 2,y\n", {"--truncate"}), 0);
  CHECK(rows_of_t() == "1,x\n2,y");
  check_ends(scratch.sift("3,x\nbad,y\n", {"--truncate"}), 3);
  CHECK(rows_of_t() == "3,x");
  check_ends(scratch.load("", {"--truncate", "--allow-empty"}), 0);
  CHECK(count_of_t() == "0");
}

TEST_CASE("--truncate keeps the rows if a dump fails before its first byte", "[rowload]") {
  const scratch_table scratch{"a int, b text", old_row_sql};
  const auto pipe = [](const std::string& dump_flags, const std::string& load_flags) {
    return run(in_shell(
        R"("$1" -d "$3" $4 | "$2" -d "$3" -t t --truncate $5)",
        {PGFLUME_ROWDUMP, PGFLUME_ROWLOAD, shared_server().conninfo(), dump_flags, load_flags}));
  };
  check_ends(pipe("-t absent -F binary", ""), 1, "nothing was loaded");
  check_ends(pipe("-t absent -F binary", "-F binary"), 1, "nothing was loaded");
  check_ends(pipe("-t absent --compress gzip", "-F text --compress gzip"), 1, "nothing was loaded");
  check_ends(pipe("-t absent", "-F text"), 1, "nothing was loaded");
  CHECK(rows_of_t() == "0,old");
  shared_server().psql("create table bare (like t)");
  check_ends(pipe("-t bare", "-F text --allow-empty"), 0);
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

TEST_CASE("--truncate refuses an input with no good record", "[rowload]") {
  const scratch_table scratch{"a int, b text", old_row_sql};
  const std::string packed = scratch.file("in.csv.gz", output_of({"gzip"}));
  const std::string whole = scratch.file("whole.csv", "1,x\n");
  const auto check = [](const process_result& ended) {
    check_fails(ended, 1, "--allow-empty");
    CHECK(rows_of_t() == "0,old");
  };
  for (const char* csv : {"", "a,b\n", "\n\n", "\xef\xbb\xbf"})
    check(scratch.load(csv, {"--truncate"}));
  check(scratch.load("", {"--truncate", packed}));
  check(scratch.sift("a,b\nbad,x\n", {"--truncate"}));
  check(load_from_pipe("true", {"--truncate", "-Fjsonl"}));
  check(load_from_pipe("echo a,b", {"--truncate", "-Fcsv", whole, "-"}));
  text_source nothing{""};
  CHECK_THROWS_AS(load_table(connector_to(), "t", nothing, {.truncate = true}), value_error);

  check_ends(scratch.load("", {"-q", "--truncate", whole}), 0, "in.csv has no record");
  CHECK(rows_of_t() == "1,x");
  check_ends(scratch.sift("a,b\nbad,x\n", {"--truncate", "--allow-empty"}), 3);
  CHECK(count_of_t() == "0");
}

TEST_CASE("--truncate takes an empty input that proves itself whole", "[rowload]") {
  const scratch_table scratch{"a int, b text",
                              std::string{old_row_sql} + "create table bare (like t)"};
  const std::string dump = scratch.directory / GENERATE("bare.bin", "parts/");
  output_of(rowdump_command({"-t", "bare", "-o", dump}));
  check_ends(run(load_command({"-t", "t", "--truncate", dump})), 0);
  CHECK(count_of_t() == "0");
}

TEST_CASE("--truncate refuses a pipe whose last line has no end", "[rowload]") {
  const scratch_table scratch{"a int, b text", old_row_sql};
  for (const char* cut : {R"(printf '1,x\n2,y')", R"(printf '1,x\n2,y' | gzip)"}) {
    check_fails(load_from_pipe(cut, {"--truncate", "--allow-empty", "-Fcsv"}), 1, "has no end");
  }
  text_source source{"1\tx"};
  CHECK_THROWS_AS(load_table(connector_to(), "t", source, {.truncate = true}), value_error);
  CHECK(rows_of_t() == "0,old");
  check_ends(scratch.load("1,x", {"--truncate"}), 0);
  check_ends(load_from_pipe("printf 2,y", {"-Fcsv"}), 0);
  CHECK(rows_of_t() == "1,x\n2,y");
}

TEST_CASE("--truncate asks about the rows of tables that inherit", "[rowload]") {
  const scratch_table scratch{"a int, b text", "create table child () inherits (t)"};
  check_ends(scratch.load("1,x\n", {"--truncate"}), 0);
  shared_server().psql("insert into child values (9, 'child')");
  check_fails(scratch.load("2,y\n", {"--truncate"}), 1, "--children truncate");
  CHECK(rows_of_t() == "1,x\n9,child");
  check_ends(scratch.load("2,y\n", {"--truncate", "--children=keep"}), 0);
  CHECK(rows_of_t() == "2,y\n9,child");
  check_ends(scratch.load("3,z\n", {"--truncate", "--children=truncate"}), 0);
  CHECK(rows_of_t() == "3,z");
}

}  // namespace
}  // namespace pgflume::test
