// Files that other programs write, and folders of them.
#include <filesystem>

#include "tools/loading.hpp"

namespace pgflume::test {
namespace {

using namespace std::string_literals;

struct everyday_file {
  std::string columns;
  std::string contents;
  std::string name = "in.csv";

  void check_gives(const std::string& rows, arguments flags = {}) const {
    CAPTURE(columns, contents.substr(0, 200));
    const scratch_table table{columns};
    flags.insert(flags.end(), {"-t", "t", table.file(name, contents)});
    for (const char* wire : {"--wire=auto", "--wire=text"}) {
      arguments command = load_command(flags);
      command.insert(command.end(), {wire, "--truncate"});
      check_ends(run(command), 0);
      CHECK(rows_of_t() == rows);
    }
  }

  void check_refused(const std::string& message) const {
    CAPTURE(columns, contents.substr(0, 200));
    const scratch_table table{columns};
    check_loads_nothing(run(load_command({"-t", "t", table.file(name, contents)})), message);
  }
};

TEST_CASE("empty quotes are NULL where a column has no empty value", "[input]") {
  const everyday_file file{"a int, b date, c text, d int[]", R"("a","b","c","d"
"1","","",""
"2","2024-01-02","NA","{1}"
)"};
  file.check_gives("1,,\"\",\n2,2024-01-02,NA,{1}");
  file.check_gives("1,,,\n2,2024-01-02,NA,{1}", {"--force-null", "c"});
  file.check_gives("1,,,\n2,2024-01-02,,{1}", {"--force-null", "*", "--null-also", "NA"});
  file.check_gives("1,,\"\",\n2,2024-01-02,NA,{1}", {"--null-also", "NA"});
}

TEST_CASE("a whole number may be spelled as a float", "[input]") {
  everyday_file{"a int, b bigint", "a,b\n4.0,1e+05\n-3.00,9007199254740993.0\n"}.check_gives(
      "-3,9007199254740993\n4,100000");
  everyday_file{"a int", "{\"a\":4.0}\n{\"a\":1E2}\n", "in.jsonl"}.check_gives("4\n100");
  everyday_file{"a int, b int", "a,b\n4.5,1\n"}.check_refused("--set 'a=round(a::numeric)'");
  everyday_file{"a int, b int", "a,b\n1e10,1\n"}.check_refused("out of range");
}

TEST_CASE("amounts load into numeric, in one currency", "[input]") {
  everyday_file{"a int, b numeric", "a,b\n1,\"$1,200.50\"\n2,(35.00)\n3,-$2.5\n"}.check_gives(
      "1,1200.50\n2,-35.00\n3,-2.5");
  everyday_file{"a int, b numeric", "a,b\n1,$1.50\n2,€2.50\n"}.check_refused("another currency");
  const scratch_table table{"a int, b numeric"};
  check_loads_nothing(run(load_command({"-t", "t", table.file("1.csv", "a,b\n1,$5\n"),
                                        table.file("2.csv", "a,b\n2,€5\n")})),
                      "another currency");
}

TEST_CASE("the times of other databases load", "[input]") {
  everyday_file{"a int, b timestamp", "a,b\n1,Jan  5 2020 10:15:00:250AM\n2,20200105101500\n"}
      .check_gives("1,2020-01-05 10:15:00.25\n2,2020-01-05 10:15:00");
  const everyday_file zero{"a int, b timestamp", "a,b\n1,0000-00-00 00:00:00\n"};
  zero.check_refused("0000-00-00");
  zero.check_gives("1,", {"--null-also", "0000-00-00 00:00:00"});
  zero.check_gives("1,", {"--null-also", "0000-00-00 00:00:00:b"});
}

TEST_CASE("an array may be spelled as JSON", "[input]") {
  everyday_file{"a int, b int[], c text[]",
                "a,b,c\n1,\"[3, 4]\",\"[\"\"x, y\"\", null]\"\n2,[0:0]={7},[]\n"}
      .check_gives("1,\"{3,4}\",\"{\"\"x, y\"\",NULL}\"\n2,[0:0]={7},{}");
}

TEST_CASE("padded and long delimiters, and mixed line endings", "[input]") {
  everyday_file{"a int, b text", "a, b\n1, \"x, y\"\n"}.check_gives("1,\"x, y\"");
  everyday_file{"a int, b text", "a\tb\n1\tx\r\n2\ty\n", "in.tsv"}.check_gives("1,x\n2,y");
  everyday_file{"a int, b text", "1<>x<y\n"}.check_gives("1,x<y", {"--delimiter", "<>"});
}

TEST_CASE("what may be damage loads only under the flag that the error names", "[input]") {
  const everyday_file short_rows{"a int, b text, c int default 9", "a,b,c\n1,x,2\n2,y\n3\n"};
  short_rows.check_refused("--allow-short-rows");
  short_rows.check_gives("1,x,2\n2,y,\n3,,", {"--allow-short-rows"});
  for (const everyday_file& nul :
       {everyday_file{"a int, b text", "a,b\n1,x\0y\n"s},
        everyday_file{"a int, b text", "{\"a\":1,\"b\":\"x\\u0000y\"}\n", "in.jsonl"}}) {
    nul.check_refused("--drop-nul");
    nul.check_gives("1,xy", {"--drop-nul"});
  }
}

TEST_CASE("JSON loads in each of its usual shapes", "[input]") {
  const std::string both = "a int, b text";
  everyday_file{"a float8, b numeric", "{\"a\":-Infinity,\"b\":NaN}\n", "in.jsonl"}.check_gives(
      "-Infinity,NaN");
  everyday_file{both, "[\n {\n  \"a\": 1,\n  \"b\": \"]\"\n },\n {\"a\": 2}\n]\n", "in.json"}
      .check_gives("1,]\n2,");
  everyday_file{both, R"([{"a":1},{"a":2,"b":"x"}])", "in"}.check_gives("1,\n2,x");
  everyday_file{both, "{\n \"a\": 1\n}\n{\n \"a\": 2\n}\n", "in.json"}.check_gives("1,\n2,");
  everyday_file{both, "[{\"a\":1},\n{\"a\":2}", "in.json"}.check_refused("cut short");
  everyday_file{both, "[{\"a\":1}]\n[{\"a\":2}]", "in.json"}.check_refused(
      "to end after its array");
  everyday_file{"doc jsonb", "{\"k\":1}\n[2]\n", "in.jsonl"}.check_gives("[2]\n\"{\"\"k\"\": 1}\"");
}

TEST_CASE("a key may first appear late in JSON Lines", "[input]") {
  std::string lines;
  for (int at = 1; at <= 40'000; ++at) lines += "{\"a\": " + std::to_string(at) + "}\n";
  lines += "{\"a\":40001,\"b\":\"late\"}\n{\"a\":40002}\n";
  for (const char* flag : {"-j1", "-j2", "--on-conflict=update", "--reject-file=/dev/null"}) {
    CAPTURE(flag);
    const scratch_table table{"a int primary key, b text default 'none'"};
    check_ends(run(load_command({"-t", "t", flag, table.file("in.jsonl", lines)})), 0);
    CHECK(answer("select b, count(*) from t group by 1 order by 1") == "late,1\nnone,40001");
  }
}

TEST_CASE("a name to omit need be in only one of several files", "[input]") {
  const scratch_table table{"a int, b int"};
  const std::string plain = table.file("1.csv", "a,b\n1,2\n");
  const std::string wide = table.file("2.csv", "a,junk,b\n3,x,4\n");
  check_loads_nothing(
      run(load_command({"-t", "t", "--omit", "junk", "--omit", "typo", plain, wide})), "typo");
  check_ends(run(load_command({"-t", "t", "--omit", "junk", plain, wide})), 0);
  CHECK(rows_of_t() == "1,2\n3,4");
}

TEST_CASE("a folder with no manifest is its data files, in order of name", "[input]") {
  const scratch_table table{"n serial, a int"};
  const arguments command = load_command({"-t", "t", table.directory.path()});
  table.file("README.md", "a\n7\n");
  table.file("_SUCCESS", "");
  table.file(".2.csv.crc", "x");
  check_loads_nothing(run(command), "no data file");
  table.file("2.jsonl", "{\"a\":20}\n");
  table.file("1.csv", "a\n10\n");
  table.file("_3.csv", "a\n30\n");
  const std::string odd = table.file("4.bak", "a\n40\n");
  check_loads_nothing(run(command), "4.bak");
  std::filesystem::remove(odd);
  std::filesystem::create_directory(table.directory / "more");
  check_loads_nothing(run(command), "\"more\"");
  std::filesystem::remove(table.directory / "more");
  check_ends(run(command), 0, "README.md");
  CHECK(answer("select a from t order by n") == "10\n20\n30");
}

}  // namespace
}  // namespace pgflume::test
