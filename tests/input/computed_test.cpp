#include "tools/loading.hpp"

namespace pgflume::test {
namespace {

TEST_CASE("a column is computed from a constant, the file's name or the fields", "[input]") {
  const std::vector<std::pair<std::string, std::string>> files{
      {"in.csv", "id,at,Zip Code\n1,86400.5,007\n2,,\n"},
      {"in.tsv", "id\tat\tZip Code\n1\t86400.5\t007\n2\t\\N\t\\N\n"},
      {"in.jsonl", "{\"id\":1,\"at\":86400.5,\"Zip Code\":\"007\"}\n{\"id\":2,\"at\":null}\n"}};
  for (const auto& [name, contents] : files) {
    CAPTURE(name);
    const scratch_table table{"id int, at timestamp, batch int, source text, code text"};
    check_ends(run(load_command(
                   {"-t", "t", "--set", "at=to_timestamp(at::float8) at time zone 'UTC'", "--set",
                    "batch=7 -- a note", "--set", "source=regexp_replace(filename, '.*/', '')",
                    "--set", "code=\"Zip Code\" || '/' || id", table.file(name, contents)})),
               0);
    CHECK(rows_of_t() == "1,1970-01-02 00:00:00.5,7," + name + ",007/1\n2,,7," + name + ',');
  }
}

TEST_CASE("a field is its text as written, and never becomes SQL", "[input]") {
  const scratch_table table{"a numeric, b text, c text"};
  const std::string odd = "x'); drop table t; -- \\q $1";
  const std::string path = table.file("it's $1.csv", "a,b\n\"1.234,5\"," + odd + '\n');
  check_ends(run(load_command({"-t", "t", "--set", "c=a || b || right(filename, 11)", path})), 0);
  CHECK(shared_server().psql("table t") == "1234.5|" + odd + "|1.234,5" + odd + "it's $1.csv\n");
}

TEST_CASE("a computed value is stored as an INSERT stores it", "[input]") {
  const scratch_table table{"a int, b varchar(3), g int generated always as (a) stored"};
  const std::string csv = "a,b\n1,abcd\n";
  check_loads_nothing(table.load(csv, {"--set", "b=upper(b)"}), "too long");
  check_loads_nothing(table.load(csv, {"--set", "g=1"}), "generated");
  check_loads_nothing(table.load(csv, {"--set", "z=1"}), "\"z\"");
  check_loads_nothing(table.load(csv, {"--set", "b=1", "--set", "B=2"}), "set twice");
  check_loads_nothing(table.load(csv, {"--set", "b=$1"}), "not as $1");
  for (const char* over_rows : {"b=row_number() over ()", "b=max(b)"}) {
    check_loads_nothing(table.load(csv, {"--set", over_rows}), "sees one record");
  }
  check_loads_nothing(table.load(csv, {"--set", "b=typo"}), "typo");
  check_loads_nothing(table.load(csv, {"--set", "b=a + 1"}), "Each field is text");
  check_loads_nothing(table.load(csv, {"--set", "b"}), "COLUMN=SQL");
}

TEST_CASE("a record whose expression fails is named, or set aside", "[input]") {
  const scratch_table table{"a int primary key, b int"};
  const std::string csv =
      "a,b\n" + numbered(1, 3'000, ",2") + "3001,0\n" + numbered(3'002, 4'000, ",2");
  check_loads_nothing(table.load(csv, {"--set", "b=10 / b::int"}), "line 3002");
  check_ends(table.sift(csv, {"--set", "b=10 / b::int"}), 3, "division by zero");
  CHECK(table.rejects() == "a,b\n3001,0\n");
  CHECK(answer("select count(*), sum(b) from t") == "3999,19995");
}

TEST_CASE("a constant goes by COPY, and any other expression runs for each record", "[input]") {
  const scratch_table table{
      "a int, b text, at timestamptz, n numeric(3, 1), sent_by text default current_query()"};
  const auto stored = [&](arguments flags) {
    flags.emplace_back("--truncate");
    check_ends(table.load("a,b\n" + numbered(1, 3), std::move(flags)), 0);
    return answer(
        "select count(distinct b), min(b), count(at), max(n), min(left(sent_by, 4)) from t");
  };
  for (const char* wire : {"--wire=auto", "--wire=text"}) {
    CHECK(stored({wire, "--set=b=E'x\\ty'", "--set=at=now()", "--set=n=1.25"}) ==
          "1,x\ty,3,1.3,copy");
  }
  CHECK(stored({"--set=b=null"}) == "0,,0,,copy");
  CHECK(stored({"--set=b='é'"}) == "1,é,0,,inse");
  CHECK(stored({"--set=b=row(random(), 1)"}).starts_with("3,"));
  CHECK(stored({"--set=b=(select 'one')"}) == "1,one,0,,inse");
  check_ends(table.load("a\n1\n", {"--set=n=1000"}), 1, "line 2");

  check_ends(run(load_command({"-t", "t", "--truncate", "--set=b=array[null, 'a']",
                               table.file("in.csv", "a\n1\n")},
                              "options=-carray_nulls=off")),
             0);
  CHECK(answer("select left(sent_by, 4) from t") == "inse");

  const std::string binary = table.directory / "in.bin";
  check_ends(rowdump({"-c", "select 5 as a", "-o", binary}), 0);
  check_ends(run(load_command({"-t", "t", "--truncate", "--set=n=2", "--set=b='c'", binary})), 0);
  CHECK(answer("select a, b, n from t") == "5,c,2.0");
}

TEST_CASE("computed columns go with every way to load", "[input]") {
  for (const char* flag :
       {"--truncate", "--on-conflict=update", "--on-conflict=skip", "-j2", "--wire=text"}) {
    CAPTURE(flag);
    const scratch_table table{"a serial primary key, b text"};
    check_ends(table.load("n,b\n" + numbered(1, 30'000), {flag, "--set", "a=n::int * 2"}), 0);
    CHECK(answer("select count(*), max(a), min(b), nextval('t_a_seq') from t") ==
          "30000,60000,v,60001");
  }
  const scratch_table table{"a int primary key, b text",
                            "insert into t values (2, 'old'), (3, 'kept')"};
  check_ends(table.load("a,b\n1,x\n2,y\n1,z\n", {"--on-conflict=update", "--set", "a=a::int * 2"}),
             0);
  CHECK(rows_of_t() == "2,z\n3,kept\n4,y");
}

TEST_CASE("a binary file's fields are their text too", "[input]") {
  const scratch_table table{"a int, b text"};
  const process_result dumped = rowdump({"-c", "select 1 as a, 2.50 as price", "-F", "binary"});
  check_ends(run(load_command({"-t", "t", "--set", "b=price || '/' || a"}), {.input = dumped.out}),
             0);
  CHECK(rows_of_t() == "1,2.50/1");
}

TEST_CASE("the expression that an error suggests can be pasted into a shell", "[input]") {
  const std::vector<std::array<std::string, 3>> cases{
      {"timestamptz", "1700000000", "2023-11-14 22:13:20+00"},
      {"timestamptz", "1700000000250", "2023-11-14 22:13:20.25+00"},
      {"timestamp", "45306.5", "2024-01-15 12:00:00"},
      {"date", "2024-03", "2024-03-01"},
      {"int", "4.6", "5"},
      {"numeric", "12.5%", "12.5"},
      {"numeric", "3.5 kg", "3.5"},
      {"varchar(2)", "abc", "ab"},
      {"jsonb", "word", R"("""word""")"},
      {"int[]", "1;2", "\"{1,2}\""}};
  for (const auto& [type, value, stored] : cases) {
    CAPTURE(type, value);
    const scratch_table table{"a int, \"order\" " + type};
    const arguments command = table.command("a,order\n1," + value + '\n');
    const std::string message = run(command).err;
    CAPTURE(message);
    const std::size_t start = message.find("--set ");
    REQUIRE(start != std::string::npos);
    check_ends(
        run(in_shell("PGTZ=UTC \"$@\" " + message.substr(start, message.find('\n', start) - start),
                     command)),
        0);
    CHECK(copy_with("format csv", "table t", "options='-c TimeZone=UTC'") == "1," + stored + '\n');
  }
}

}  // namespace
}  // namespace pgflume::test
