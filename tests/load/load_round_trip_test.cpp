// What rowdump writes, rowload reads back: through pipes, compressed files and directories.

#include <filesystem>
#include <sstream>
#include <string>

#include "tools/loading.hpp"

namespace pgflume::test {
namespace {

std::string sorted_rows(const std::string& table, const std::string& session = "") {
  return shared_server().copy_out(
      "select r::text from " + table + " r order by r::text collate \"C\"", session);
}

// Runs `rowdump | rowload` into an empty twin of the table, for each format.
void check_round_trips(const std::string& table, const std::string& session = "") {
  shared_server().psql(
      "drop table if exists twin; create table twin (like " + table + " including generated)",
      session);
  const std::string expected = sorted_rows(table, session);
  for (const char* format : {"text", "csv", "binary"}) {
    const process_result piped = run(in_shell(
        R"("$1" -q -d "$3" -F "$4" -t "$5" | "$2" -d "$3" -F "$4" --no-header -t twin --truncate --allow-empty)",
        {PGFLUME_ROWDUMP, PGFLUME_ROWLOAD, shared_server().conninfo() + ' ' + session, format,
         table}));
    CAPTURE(table, format, session, piped.err);
    CHECK(piped.status == 0);
    CHECK((sorted_rows("twin", session) == expected));
  }
}

arguments tables_in(const std::string& schema, const std::string& session = "") {
  std::istringstream lines{shared_server().psql(
      "select format('%I.%I', schemaname, tablename) from pg_tables where schemaname = '" + schema +
          "'",
      session)};
  arguments names;
  for (std::string name; std::getline(lines, name);) names.push_back(name);
  return names;
}

TEST_CASE("rowdump | rowload reproduces the edge values", "[rowload]") {
  const std::string session =
      GENERATE("", "options='-c timezone=Europe/Amsterdam -c bytea_output=escape'");
  const arguments tables = tables_in("edge");
  CHECK(tables.size() >= 7);
  for (const std::string& table : tables) check_round_trips(table, session);
}

TEST_CASE("rowdump | rowload reproduces pagila", "[rowload]") {
  const std::filesystem::path pagila = source_path("../shared/outside/pagila");
  if (!std::filesystem::exists(pagila)) {
    WARN("skipped: the pagila sample database is not in " << pagila);
    return;
  }
  shared_server().psql("create database films");
  shared_server().psql(
      output_of({"gzip", "-dc", pagila / "pagila-schema.sql.gz", pagila / "pagila-data.sql.gz"}),
      "dbname=films");
  const arguments tables = tables_in("public", "dbname=films");
  CHECK(tables.size() >= 20);
  for (const std::string& table : tables) check_round_trips(table, "dbname=films");
}

TEST_CASE("odd tables make the round trip", "[rowload]") {
  const scratch_table scratch{"a int, b int generated always as (a * 2) stored", R"(
    insert into t values (1), (null);
    create table bare (); insert into bare select from generate_series(1, 3);
    create table empty (a int, b text);
    create table "Odd ""Name"".x" ("a ""b" int, "A" text, a text);
    insert into "Odd ""Name"".x" values (1, 'A', 'a');
    create type grants as (who aclitem, n int);
    create table unsendable (a int, b aclitem, c aclitem[], d grants);
    insert into unsendable values
      (1, 'postgres=r/postgres', '{=w/postgres}', '(=a/postgres,1)'), (2, null, null, null))"};
  for (const char* table : {"t", "bare", "empty", R"("Odd ""Name"".x")", "unsendable"}) {
    check_round_trips(table);
  }
}

TEST_CASE("what a binary file holds as text is cast, also on a conflict", "[rowload]") {
  const scratch_table scratch{"a int primary key, b aclitem", "insert into t values (1, null)"};
  const std::string file = scratch.directory / "in.bin";
  output_of(rowdump_command(
      {"-o", file, "-c",
       "select * from (values (1, '=r/postgres'), (2, 'nobody=r/postgres')) as v (a, b)"}));
  check_fails(run(load_command({"-t", "t", "--truncate", file})), 1, "nobody");
  CHECK(rows_of_t() == "1,");
  output_of(rowdump_command(
      {"-o", file, "-c",
       "select * from (values (1, '=r/postgres'), (2, 'nonsense'), (3, null)) as v (a, b)"}));
  check_fails(run(load_command({"-t", "t", "--truncate", file})), 1, "in.bin, record 2");
  check_ends(run(load_command({"-t", "t", "--on-conflict=update", "--reject-file",
                               scratch.directory / "bad.bin", file})),
             3, "3 records read: 2 loaded, 1 rejected");
  CHECK(rows_of_t() == "1,=r/postgres\n3,");
}

TEST_CASE("a column with no binary form need not be in the file", "[rowload]") {
  const scratch_table scratch{"a int, b aclitem default '=r/postgres'"};
  const std::string file = scratch.directory / "in.bin";
  output_of(rowdump_command({"-c", "select 1 as a", "-o", file}));
  check_ends(run(load_command({"-t", "t", file})), 0);
  check_ends(scratch.load("a\n2\n", {"--header"}), 0);
  CHECK(rows_of_t() == "1,=r/postgres\n2,=r/postgres");
}

TEST_CASE("a binary file's types must be the table's", "[rowload]") {
  const scratch_table scratch{"a numeric"};
  const std::string file = scratch.directory / "in.bin";
  output_of(rowdump_command({"-c", "select 7::int8 as a", "-o", file}));
  check_loads_nothing(run(load_command({"-t", "t", file})), "\"a\" is numeric");
  check_loads_nothing(run(load_command({"-t", "t", "--assume-types", file})), "\"a\" is numeric");

  write_file(file, copy_with("format binary", "select 7::numeric"));
  check_loads_nothing(run(load_command({"-t", "t", file})), "--assume-types");
  check_ends(run(load_command({"-t", "t", "--assume-types", file})), 0);
  CHECK(rows_of_t() == "7");
}

TEST_CASE("a binary file keeps its encoding", "[rowload]") {
  const scratch_table scratch{"größe text"};
  const std::string file = scratch.directory / "in.bin";
  output_of(rowdump_command({"-c", "select chr(233)", "-o", file}, "client_encoding=LATIN1"));
  check_ends(run(load_command({"-t", "t", "--columns", "größe", file})), 0);
  CHECK(rows_of_t() == "é");
}

constexpr const char* source_sql = R"(
  create table source as select i as a, md5(i::text) as b from generate_series(1, 30000) i;
  create table other as select 1 as a, 'other' as b; analyze source)";

TEST_CASE("a compressed file loads whole or not at all", "[rowload]") {
  const scratch_table scratch{"a int, b text", source_sql};
  const std::string file =
      scratch.directory / GENERATE("in.csv.gz", "in.tsv.zst", "in.bin.gz", "in.bin.zst");
  CAPTURE(file);
  output_of(rowdump_command({"-t", "source", "-o", file}));
  const std::string whole = read_file(file);
  for (const std::size_t size :
       {std::size_t{0}, std::size_t{3}, whole.size() / 2, whole.size() - 1}) {
    write_file(file, whole.substr(0, size));
    check_loads_nothing(run(load_command({"-t", "t", file})), "stream is cut short");
  }
  std::string damaged = whole;
  damaged[damaged.size() - 2] ^= 1;
  write_file(file, damaged);
  check_loads_nothing(run(load_command({"-t", "t", file})), file);

  // The first bytes tell, where there is no name.
  check_ends(run(load_command({"-t", "t"}), {.input = whole}), 0, "30,000 rows");
  CHECK((sorted_rows("t") == sorted_rows("source")));
}

TEST_CASE("a gzip file may end in zero bytes, but not go on after them", "[rowload]") {
  const scratch_table scratch{"a int"};
  const std::string member = output_of({"gzip"}, {.input = "1\n"});
  const std::string zeros(GENERATE(1, 512, 300'000), '\0');
  check_loads_nothing(run(load_command({"-t", "t"}), {.input = member + zeros + member}),
                      "damaged");
  check_ends(run(load_command({"-t", "t"}), {.input = member + member + zeros}), 0);
  CHECK(rows_of_t() == "1\n1");
}

TEST_CASE("zstd's window may take up to 128 MiB", "[rowload]") {
  const scratch_table scratch{"a int"};
  const auto load_packed = [](const std::string& window) {
    return run(load_command({"-t", "t"}),
               {.input = output_of({"sh", "-c", "seq 3 | zstd " + window})});
  };
  check_loads_nothing(load_packed("--long=28"), "window of over 128 MiB");
  check_ends(load_packed("--long=27"), 0, "3 rows");
}

TEST_CASE("a directory of parts loads as its manifest describes it", "[rowload]") {
  const scratch_table scratch{"a int, b text", source_sql};
  const std::string parts = scratch.directory / "parts/";
  arguments flags = GENERATE(arguments{"-Ftext", "--null=nil", "--delimiter=;"},
                             arguments{"-Fcsv", "--header", "--compress=gzip"},
                             arguments{"-Fbinary", "--compress=zstd"});
  CAPTURE(flags);
  flags.insert(flags.end(), {"-t", "source", "-t", "other", "-j2", "-o", parts});
  output_of(rowdump_command(flags));
  check_loads_nothing(run(load_command({"-t", "t", parts})), "--from-table");
  check_ends(run(load_command({"-t", "t", "--from-table", "source", "-j2", parts})), 0);
  CHECK((sorted_rows("t") == sorted_rows("source")));
  check_ends(run(load_command({"-t", "other", parts})), 0, "1 row,");
}

TEST_CASE("a table whose partition is listed apart does not pass for whole", "[rowload]") {
  const scratch_table scratch{"a int", R"(
    create table whole (a int) partition by list (a);
    create table one partition of whole for values in (1);
    create table rest partition of whole default;
    insert into whole values (1), (2))"};
  const std::string parts = scratch.directory / "parts/";
  output_of(rowdump_command({"-t", "whole", "-t", "one", "-o", parts}));
  check_fails(run(load_command({"-t", "whole", "--truncate", parts})), 1,
              "--from-table public.whole");
  check_ends(run(load_command({"-t", "whole", "--truncate", "--from-table=public.whole", parts})),
             0);
  check_ends(run(load_command({"-t", "one", parts})), 0);
  CHECK(answer("table whole order by 1") == "1\n2");
}

TEST_CASE("a directory that differs from its manifest is refused", "[rowload]") {
  const scratch_table scratch{"a text, b text", source_sql};
  const std::string parts = scratch.directory / "parts/";
  output_of(rowdump_command({"-t", "source", "-o", parts}));
  std::string part = output_of({"find", parts, "-type", "f", "!", "-name", "manifest*"});
  part.resize(part.find('\n'));
  std::string contents = read_file(part);
  std::string message;
  SECTION("a part is cut") {
    write_file(part, contents.substr(0, contents.find('\n') + 1));
    message = "bytes, and its manifest says";
  }
  SECTION("a part has its size, but not its rows") {
    contents[contents.find('\n')] = contents[contents.find('\t')] = ' ';
    write_file(part, contents);
    message = "its manifest";
  }
  SECTION("a part is missing") {
    std::filesystem::remove(part);
    message = "No such file";
  }
  SECTION("the export has only claimed it") {
    std::filesystem::remove(parts + "manifest.json");
    write_file(parts + ".export-1", "");
    message = "not a finished export";
  }
  check_loads_nothing(run(load_command({"-t", "t", parts})), message);
}

TEST_CASE("one changed byte in a part is refused", "[rowload]") {
  const scratch_table scratch{"a int, b text", source_sql};
  const std::string parts = scratch.directory / "parts/";
  output_of(rowdump_command({"-t", "source", "-F", GENERATE("text", "binary"), "-o", parts}));
  std::string part = output_of({"find", parts, "-type", "f", "!", "-name", "manifest*"});
  part.resize(part.find('\n'));
  std::string contents = read_file(part);
  contents[contents.size() - 5] = 'z';
  write_file(part, contents);
  check_loads_nothing(run(load_command({"-t", "t", parts})), "checksum");
  check_loads_nothing(
      run(load_command({"-t", "t", "--reject-file", scratch.directory / "bad", parts})),
      "checksum");
}

TEST_CASE("regclass and its kin load from their text", "[rowload]") {
  const scratch_table scratch{"a int primary key, b regclass, c regconfig[]"};
  const std::string flag = GENERATE("-q", "--on-conflict=skip");
  check_ends(scratch.load("1,t,{english}\n2,-,\n3,1259,\n", {flag}), 0);
  const std::string file = scratch.directory / "in.bin";
  output_of(rowdump_command({"-c", "select 4 as a, 't' as b, '{simple}' as c", "-o", file}));
  check_ends(run(load_command({"-t", "t", flag, file})), 0);
  CHECK(rows_of_t() == "1,t,{english}\n2,-,\n3,pg_class,\n4,t,{simple}");
}

TEST_CASE("a multirange over a type with no binary form loads from its text", "[rowload]") {
  if (answer("select to_regtype('int4multirange') is null") == "t") {
    WARN("skipped: the server has no multiranges");
    return;
  }
  const scratch_table scratch{"", R"(
    create extension seg; create type segrange as range (subtype = seg);
    alter table t add a segmultirange)"};
  const std::string file = scratch.directory / "in.bin";
  output_of(rowdump_command({"-c", "select '{[1,2)}' as a", "-o", file}));
  check_ends(run(load_command({"-t", "t", file})), 0);
  CHECK(answer("select lower(a), upper(a) from t") == "1,2");
}

TEST_CASE("Parquet and Arrow are never taken for text", "[rowload]") {
  using namespace std::string_literals;
  const scratch_table scratch{"a text"};
  for (const std::string& start : {"PAR1\x15\x04\x15\x08\x15\x0c\x4c\x15\x02\x15\0"s,
                                   "ARROW1\0\0\xff\xff\xff\xff"s, "\xff\xff\xff\xff\x78\0\0\0"s}) {
    check_loads_nothing(run(load_command({"-t", "t"}), {.input = start}), "Arrow");
  }
  check_loads_nothing(run(load_command({"-t", "t", scratch.file("in.parquet", "a\n")})),
                      "does not start as Parquet");
  check_ends(scratch.load("PAR1\x15\nARROW1\n"), 0, "2 rows");
}

TEST_CASE("rejects of several layouts get one note", "[rowload]") {
  const scratch_table scratch{"a int, b text"};
  const std::string first = scratch.file("1.csv", "a,b\nx,1\n");
  const process_result ended =
      run(load_command({"-t", "t", "--reject-file", scratch.directory / "bad.csv", first,
                        scratch.file("2.csv", "b,a\n2,y\n"), first}));
  check_ends(ended, 3, "laid out unlike");
  CHECK(ended.err.find("laid out unlike") == ended.err.rfind("laid out unlike"));
  CHECK(scratch.rejects() == "a,b\nx,1\nb,a\n2,y\na,b\nx,1\n");
}

TEST_CASE("several files load in one transaction", "[rowload]") {
  const scratch_table scratch{"a int, b text"};
  arguments flags{"-t", "t", scratch.file("1.csv", "1,x\n"), scratch.file("2.csv", "b,a\ny,2\n"),
                  "-"};
  check_loads_nothing(run(load_command(flags), {.input = "3\tz\nfour\tz\n"}),
                      "standard input, line 2");
  check_ends(run(load_command(flags), {.input = "3\tz\n"}), 0, "3 rows");
  CHECK(rows_of_t() == "1,x\n2,y\n3,z");
}

}  // namespace
}  // namespace pgflume::test
