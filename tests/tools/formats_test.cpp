// rowdump's flags for formats, compression and choosing rows.

#include <string>
#include <utility>

#include "support/files.hpp"
#include "support/pgbouncer.hpp"
#include "support/server_version.hpp"
#include "tools/rowdump.hpp"

namespace pgflume::test {
namespace {

std::string dumped(arguments flags, const std::string& conninfo_extra = "") {
  return output_of(rowdump_command(std::move(flags), conninfo_extra));
}

arguments operator+(arguments first, const arguments& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

TEST_CASE("each format flag does what COPY's option does, on every wire", "[rowdump]") {
  const std::string sql =
      "select t.*, f.b as f, d.c as at from edge.texts t, edge.floats f, edge.times d";
  const std::pair<arguments, const char*> cases[] = {
      {{"--header", "--delimiter", "|", "--null="}, "header, delimiter '|', null ''"},
      {{"--delimiter", ".", "-Fcsv", "--null", "{}"}, "format csv, delimiter '.', null '{}'"},
      {{"--format=csv", "--delimiter", "\\t", "--header"}, "format csv, delimiter E'\\t', header"},
      {{"-Fcsv", "--delimiter=tab", "--force-quote", "*"},
       "format csv, delimiter E'\\t', force_quote *"},
      {{"-Fcsv", "--quote", "'", "--escape", "\\", "--force-quote", "a, f"},
       "format csv, quote '''', escape '\\', force_quote (a, f)"}};
  for (const auto& [flags, options] : cases) {
    if (std::string_view{options}.starts_with("header") && !copies_text_header()) continue;
    const std::string expected = copy_with(options, sql);
    for (const char* wire : {"auto", "text", "copy"}) {
      CAPTURE(options, wire);
      CHECK((dumped(flags + arguments{"--wire", wire, "-c", sql}) == expected));
    }
  }
}

TEST_CASE("a file's name gives its format and its compression", "[rowdump]") {
  const temp_directory directory;
  const std::string sql = "select i, md5(i::text) || ',' as m from generate_series(1, 40000) i";
  const auto file = [&](const char* name, const arguments& flags = {}) {
    dumped(flags + arguments{"-c", sql, "-o", directory / name});
    return directory / name;
  };
  const std::string text = shared_server().copy_out(sql);
  const std::string csv = copy_with("format csv", sql);
  const std::string json = shared_server().psql("select row_to_json(r) from (" + sql + ") r");
  CHECK((read_file(file("x.tsv")) == text));
  CHECK((read_file(file("x.CSV")) == csv));
  CHECK((read_file(file("x.csv", {"-Ftext"})) == text));
  CHECK((output_of({"gzip", "-dc", file("x.csv.gz")}) == csv));
  CHECK((output_of({"zstd", "-dc", file("x.jsonl.zst")}) == json));

  for (const std::string tool : {"gzip", "zstd"}) {
    const auto through = [&](const std::string& query) {
      return run(in_shell("\"$@\" | " + tool + " -dc || exit ${PIPESTATUS[1]}",
                          rowdump_command({"--compress", tool, "-c", query})));
    };
    CHECK((through(sql).out == text));
    CHECK(through("select 1 where false").status == 0);
    // What a failed dump leaves must not pass for whole.
    CHECK(through(sql + " where 1 / (i - 39000) < 9").status == 1);
  }
}

TEST_CASE("the server loads a binary file", "[rowdump]") {
  const temp_directory directory;
  dumped({"-t", "edge.times", "-o", directory / "x.bin"});
  const std::string file = shared_server().add_file("x.bin", read_file(directory / "x.bin"));
  CHECK(shared_server().psql("create temp table back (like edge.times); copy back from '" + file +
                             "' (format binary); copy back to stdout") ==
        shared_server().copy_out("table edge.times"));
  CHECK(dumped({"-t", "edge.times", "-Fbinary", "--wire=copy"}) ==
        copy_with("format binary", "table edge.times"));
}

TEST_CASE("a binary file has the bytes of version 1", "[rowdump]") {
  using namespace std::string_literals;
  CHECK(dumped({"-Fbinary", "-c", "select 'é'::varchar(3) as a"}, "client_encoding=UTF8") ==
        "PGCOPY\n\377\r\n\0"
        "\0\0\0\0\0\0\0\x39"
        "pgflume\0\0\0\0\1\0\0\0\4UTF8\0\0\0\1"
        "\0\0\0\1a\0\0\4\x13\0\0\0\024character varying(3)"
        "\0\1\0\0\0\2é\377\377"s);
}

TEST_CASE("JSON Lines has one valid object a line, with distinct keys", "[rowdump]") {
  const auto lines_read_as = [](const std::string& sql) {
    const std::string lines = dumped({"-Fjsonl", "-c", sql});
    return shared_server().psql("select line::jsonb from regexp_split_to_table(rtrim($x$" + lines +
                                "$x$, E'\\n'), E'\\n') line");
  };
  for (const std::string table :
       {"(select * from edge.others where array_lower(d, 1) is distinct from 0)", "edge.times",
        "edge.numerics", "edge.texts"}) {
    CHECK(lines_read_as("select * from " + table + " r") ==
          shared_server().psql("select to_json(r)::jsonb from " + table + " r"));
  }
  CHECK(lines_read_as("select from generate_series(1, 2)") == "{}\n{}\n");
  const std::string twice = lines_read_as("select 1 as a, 2 as a");
  CHECK((contains(twice, "\"a\": 1") && contains(twice, ": 2")));
}

TEST_CASE("output is UTF-8 whatever the database is, unless the user names an encoding",
          "[rowdump]") {
  shared_server().psql("create database latin encoding 'LATIN1' locale 'C' template template0");
  const arguments query{"-c", "select chr(233) as a, '=1+1' as b"};
  CHECK(dumped(query, "dbname=latin") == "é\t=1+1\n");
  CHECK(dumped(query, "dbname=latin client_encoding=LATIN1") == "\xe9\t=1+1\n");
  CHECK(dumped(query + arguments{"-Fjsonl"}, "dbname=latin") == "{\"a\":\"é\",\"b\":\"=1+1\"}\n");
  const std::string sheet = dumped(query + arguments{"--spreadsheet"}, "dbname=latin");
  CHECK(sheet.starts_with("\xef\xbb\xbf"));
  CHECK((contains(sheet, "é") && contains(sheet, "'=1+1")));
  for (const char* choice : {"client_encoding=LATIN1", "options='-c client_encoding=LATIN1'"}) {
    check_fails(rowdump(query + arguments{"-Fjsonl"}, std::string{"dbname=latin "} + choice), 1,
                "LATIN1");
  }
}

TEST_CASE("--columns, --where and --param choose what to dump", "[rowdump]") {
  shared_server().psql(R"(create table chosen ("A" int, "x, ""y""" text, z int);
                          insert into chosen values (-7, 'it''s', 0), (2, 'it''s', 0), (-9, '', 0))");
  CHECK(dumped({"-t", "chosen", "--columns", R"("x, ""y""",A)", "--where",
                R"("A" < $1 and "x, ""y""" = $2 -- note)", "--param", "-5", "--param", "it's"}) ==
        "it's\t-7\n");
  CHECK(dumped({"-c", "select $1::text, $2::text, $3::text, $4::text", "--param={}",
                "--param=", "--param", "[1,2]", "--param", "--"}) == "{}\t\t[1,2]\t--\n");
  check_fails(rowdump({"-t", "chosen", "--columns", "a"}), 1, "\"a\"");
  check_fails(rowdump({"-c", "select $1::int"}), 1, "parameter");
}

TEST_CASE("a query that changes a setting needs --wire text", "[rowdump]") {
  const std::string sql =
      "select date '2024-03-01' + i, "
      "set_config('DateStyle', 'German', false) from generate_series(1, 2) i";
  CHECK(dumped({"--wire=text", "-c", sql}) == shared_server().copy_out(sql));
  const process_result refused = rowdump({"-c", sql});
  CHECK(refused.status == 1);
  CHECK(contains(refused.err, "--wire text"));
  check_fails(rowdump({"--wire=copy", "-c", "show all"}), 1, "COPY cannot");
}

TEST_CASE("a dump through PgBouncer leaves no setting behind", "[rowdump]") {
  const pgbouncer pooler{shared_server()};
  const auto pooled = [&](const arguments& flags) {
    return output_of(arguments{PGFLUME_ROWDUMP, "-d", pooler.conninfo()} + flags);
  };
  const arguments settings{"--wire=text", "-c", "show all"};
  const std::string before = pooled(settings);
  CHECK(pooled({"-t", "edge.times", "-Fcsv"}) == copy_with("format csv", "table edge.times"));
  CHECK((pooled(settings) == before));
}

}  // namespace
}  // namespace pgflume::test
