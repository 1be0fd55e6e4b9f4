// What rowdump writes, against the server's own COPY.

#include <filesystem>
#include <map>
#include <sstream>
#include <string>

#include <pgflume/pgflume.hpp>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "tools/rowdump.hpp"

namespace pgflume::test {
namespace {

void check_every_mode(const arguments& source, const std::string& expected,
                      const std::string& conninfo_extra = "") {
  // Side by side, since most of the time is the server's.
  std::map<std::string, process> running;
  for (const char* mode : {"-f", "-s", "-z"}) {
    running.try_emplace(mode, rowdump_command({mode, source[0], source[1]}, conninfo_extra));
  }
  for (auto& entry : running) {
    const std::string& mode = entry.first;
    const process_result dumped = entry.second.wait();
    CAPTURE(mode, source[1], conninfo_extra, dumped.err, dumped.out.size(), expected.size());
    CHECK(dumped.status == 0);
    CHECK((dumped.out == expected));  // In parentheses, so that a failure prints no megabytes.
  }
}

void check_equals_copy(const std::string& sql, const std::string& conninfo_extra = "") {
  check_every_mode({"-c", sql}, shared_server().copy_out(sql, conninfo_extra), conninfo_extra);
}

std::vector<std::string> tables_and_views(const std::string& schema,
                                          const std::string& conninfo_extra = "") {
  std::istringstream lines{
      shared_server().psql("select oid::regclass from pg_class where relkind in ('r','p','v','m') "
                           "and relnamespace = '" +
                               schema + "'::regnamespace",
                           conninfo_extra)};
  std::vector<std::string> names;
  for (std::string name; std::getline(lines, name);) names.push_back(name);
  return names;
}

void check_text_and_csv(const std::string& table, const std::string& conninfo_extra = "") {
  process text{rowdump_command({"-t", table}, conninfo_extra)};
  process csv{rowdump_command({"-t", table, "-Fcsv"}, conninfo_extra)};
  const std::string copy = "copy (table " + table + ") to stdout";
  const std::string expected = shared_server().psql(copy + ';' + copy + " csv", conninfo_extra);
  const process_result as_text = text.wait();
  const process_result as_csv = csv.wait();
  CAPTURE(table, as_text.err, as_csv.err);
  CHECK(as_text.status + as_csv.status == 0);
  CHECK((as_text.out + as_csv.out == expected));
}

TEST_CASE("the edge values equal COPY", "[rowdump]") {
  const std::vector<std::string> names = tables_and_views("edge");
  CHECK(names.size() >= 7);
  for (const std::string& name : names) {
    check_every_mode({"-t", name}, shared_server().copy_out("table " + name));
    check_text_and_csv(name);
  }
  check_equals_copy("select * from edge.times, edge.floats, edge.texts",
                    "options='-c extra_float_digits=0 -c bytea_output=escape -c DateStyle=German "
                    "-c IntervalStyle=iso_8601 -c TimeZone=Europe/Amsterdam'");
}

TEST_CASE("odd shapes of result equal COPY", "[rowdump]") {
  for (const char* sql :
       {"select 'a', ''", "select 'a', null", "select from generate_series(1, 3)",
        "select 1 as a where false", "select 1 as a, 2 as a", "-- note\nselect 1 -- note",
        "values (1)", "select '=r/postgres'::aclitem",
        "select 1, repeat(E'ab\\\\\\n', 500000), null, '' from generate_series(1, 2)"}) {
    check_equals_copy(sql);
    CHECK((rowdump({"-c", sql, "-Fcsv", "--header"}).out == copy_with("format csv, header", sql)));
  }
}

TEST_CASE("statements that COPY cannot run are dumped too", "[rowdump]") {
  shared_server().psql("create table returned (a int)");
  check_every_mode({"-c", "select 1;"}, "1\n");
  check_every_mode({"-c", "show timezone"}, "UTC\n");
  check_every_mode({"-c", "explain (costs off) select 1"}, "Result\n");
  check_every_mode({"-c", "insert into returned values (7) returning a"}, "7\n");
  CHECK(shared_server().psql("select count(*) from returned") == "3\n");
}

TEST_CASE("random strings equal COPY", "[rowdump]") {
  shared_server().psql(R"(
    select setseed(0.25);
    create function noise(size int) returns text language sql as $$
      select string_agg(chr(1 + floor(random() * (array[15, 127, 2000])[1 + size % 3])::int), '')
      from generate_series(1, size) $$;
    create table noise as
      select noise(i % 5) a, noise(i % 71) b, noise(i % 293) c from generate_series(1, 2000) i)");
  check_equals_copy("table noise");
  check_every_mode({"-t", "noise"}, shared_server().copy_out("table noise"),
                   shared_server().conninfo(route::tls));
}

TEST_CASE("encodings whose characters hold a backslash byte equal COPY", "[rowdump]") {
  const std::pair<std::string, std::string> samples[] = {
      {"SJIS", "表ｱ\\ソ"},         {"SHIFT_JIS_2004", "表ｱ\\ソ"},
      {"BIG5", "功\\許"},          {"GBK", "乗\\俓"},
      {"GB18030", "乗🙂\\俓"}, {"UHC", "갂\\똠"},
      {"JOHAB", "가\\안"},         {"LATIN1", "é\\ü"},
      {"EUC_JP", "表\\ソ"}};
  shared_server().psql("create table encoded (encoding text, sample text)");
  for (const auto& [encoding, sample] : samples) {
    shared_server().psql("insert into encoded values ('" + encoding + "', '" + sample + "')",
                         "client_encoding=UTF8");
    check_equals_copy(
        "select sample, repeat(sample || chr(10), 20000) from encoded "
        "where encoding = '" +
            encoding + "'",
        "client_encoding=" + encoding);
    const std::string sql = "select sample from encoded where encoding = '" + encoding + "'";
    CHECK(rowdump({"-c", sql, "-Fcsv", "--force-quote=*", "--escape=\\"},
                  "client_encoding=" + encoding)
              .out ==
          copy_with("format csv, force_quote *, escape '\\'", sql, "client_encoding=" + encoding));
  }
}

TEST_CASE("bytes that are not UTF-8 pass from a SQL_ASCII database", "[rowdump]") {
  shared_server().psql("create database bytes encoding 'SQL_ASCII' template template0");
  check_every_mode({"-c", R"(select E'\xff\\\x95')"}, "\xff\\\\\x95\n", "dbname=bytes");
  const std::string sql = R"(select E'\xff' as odd)";
  CHECK(rowdump({"-c", sql, "-Fcsv"}, "dbname=bytes").out == "\xff\n");
  const process_result as_json = rowdump({"-c", sql, "-Fjsonl"}, "dbname=bytes");
  CHECK(as_json.status == 1);
  CHECK(contains(as_json.err, "row 1"));
  CHECK(contains(as_json.err, "odd"));
}

TEST_CASE("a query that changes the encoding fails", "[rowdump]") {
  const char* mode = GENERATE("-f", "-s", "-z");
  const process_result dumped =
      rowdump({mode, "-c", "select set_config('client_encoding', 'SJIS', false), chr(34920)"});
  CHECK(dumped.status == 1);
  CHECK(contains(dumped.err, "changed client_encoding from UTF8 to SJIS"));
}

TEST_CASE("a table is named as in SQL and gives what select * does", "[rowdump]") {
  shared_server().psql(R"(
    create schema "odd schema";
    set search_path = "odd schema";
    create table "Odd ""Name"".x" (a int, b int generated always as (a * 2) stored);
    create table child () inherits ("Odd ""Name"".x");
    create table parted (a int) partition by list (a);
    create table part partition of parted default;
    create view seen as table parted;
    insert into "Odd ""Name"".x" values (1);
    insert into child values (2);
    insert into parted values (3))");
  check_every_mode({"-t", R"("odd schema"."Odd ""Name"".x")"}, "1\t2\n2\t4\n");
  CHECK(rowdump({"-t", R"("odd schema".PARTED)"}).out == "3\n");
  CHECK(rowdump({"-t", R"("odd schema".seen)"}).out == "3\n");

  for (const char* name : {"missing", "edge.ints where false", "1259", ""}) {
    const process_result refused = rowdump({"-t", name});
    CAPTURE(name, refused.err);
    CHECK(refused.status == 1);
    CHECK(refused.out.empty());
  }
}

TEST_CASE("every table and view of pagila equals COPY in text and CSV", "[rowdump]") {
  const std::filesystem::path pagila = source_path("../shared/outside/pagila");
  if (!std::filesystem::exists(pagila)) {
    WARN("skipped: the pagila sample database is not in " << pagila);
    return;
  }
  shared_server().psql("create database pagila; alter database pagila set jit = off");
  shared_server().psql(
      output_of({"gzip", "-dc", pagila / "pagila-schema.sql.gz", pagila / "pagila-data.sql.gz"}) +
          "refresh materialized view public.rental_by_category; analyze",
      "dbname=pagila");
  const std::vector<std::string> names = tables_and_views("public", "dbname=pagila");
  CHECK(names.size() >= 30);
  for (const std::string& name : names) check_text_and_csv(name, "dbname=pagila");
}

TEST_CASE("a row writer refuses a binary column, also in a later result", "[row_writer]") {
  const temp_directory directory;
  connection db{shared_server().conninfo()};
  output_file output{directory / "out"};
  row_writer writer{output};
  const query one{"select 1"};
  const result text = db.fetch(one);
  const result binary = db.fetch(one.with_result_formats({wire_format::binary}));
  writer.write(text[0]);
  CHECK_THROWS_AS(writer.write(binary[0]), usage_error);
  CHECK_THROWS_AS(output.commit(), usage_error);
  writer.finish();
  output.commit();
  CHECK(read_file(directory / "out") == "1\n");
}

TEST_CASE("a file is not committed before its compressor has finished", "[output]") {
  const temp_directory directory;
  output_file output{directory / "out.gz"};
  compressing_sink packed{output, compression::gzip};
  packed.write("bolt\n");
  CHECK_THROWS_AS(output.commit(), usage_error);
  packed.finish();
  output.commit();
  CHECK(output_of({"gzip", "-dc", directory / "out.gz"}) == "bolt\n");
}

TEST_CASE("a row writer escapes rows by their own encoding", "[row_writer]") {
  const temp_directory directory;
  const char* sql = "select chr(34920)";
  const result all = connection{shared_server().conninfo() + " client_encoding=SJIS"}.fetch(sql);
  output_file output{directory / "out"};
  row_writer writer{output};
  writer.write(all[0]);
  writer.finish();
  output.commit();
  CHECK(read_file(directory / "out") == shared_server().copy_out(sql, "client_encoding=SJIS"));
}

TEST_CASE("the examples run", "[examples]") {
  const std::filesystem::path examples = PGFLUME_EXAMPLES;
  const std::string conninfo = shared_server().conninfo();
  CHECK(output_of({examples / "minimal_rowdump", conninfo, "table edge.texts"}) ==
        shared_server().copy_out("table edge.texts"));
  CHECK(output_of({examples / "three_modes", conninfo}) ==
        "full result: 2 rows, the second is hinge\n"
        "single row: kept bolt\n"
        "zero copy: 9 bytes in 2 rows\n");
}

}  // namespace
}  // namespace pgflume::test
