// The target's encoding and settings, which must not change what a file means.

#include <string>

#include "load/sources.hpp"

namespace pgflume::test {
namespace {

// Makes the database `target` anew, and gives what a conninfo needs to reach it.
std::string make_target(const std::string& options, const std::string& sql) {
  shared_server().psql("drop database if exists target with (force)");
  shared_server().psql("create database target template template0 locale 'C' " + options);
  shared_server().psql(sql, "dbname=target client_encoding=UTF8");
  return "dbname=target";
}

std::string in_target(const std::string& sql) {
  return shared_server().psql(sql, "dbname=target client_encoding=UTF8");
}

TEST_CASE("files and names are UTF-8, whatever the database's encoding", "[rowload]") {
  const scratch_table scratch{""};
  const std::string session = make_target(
      GENERATE("encoding LATIN1", "encoding UTF8"),
      "create table größe (nº serial, café text, sent_by text default current_query()); "
      "alter database target set client_encoding = 'LATIN1'");
  for (const char* flag : {"--truncate", "--wire=text", "-j2"}) {
    check_ends(run(load_command(
                   {"-t", "größe", flag, "--columns=nº,café", scratch.file("in.csv", "1,café\n")},
                   session)),
               0);
  }
  const std::string latin = scratch.file("latin.csv", "2,caf\xe9\n");
  check_ends(run(load_command({"-t", "größe", "--columns=nº,café", latin}, session)), 1,
             "--encoding");
  check_ends(
      run(load_command({"-t", "größe", "--columns=nº,café", "--encoding=LATIN1", latin}, session)),
      0);

  text_source utf8{"nº\tcafé\n8\tcafé\n"};
  load_table(connector_to(session), "größe", utf8);
  text_source chosen{"n\xba\tcaf\xe9\n9\tcaf\xe9\n"};
  load_table(connector_to(session + " client_encoding=LATIN1"),
             "gr\xf6\xdf"
             "e",
             chosen);
  CHECK(in_target("select café, count(*) from größe group by 1") == "café|6\n");
  CHECK(in_target("select sent_by like '%binary%' from größe where nº = 8") == "t\n");
  CHECK(in_target("select nextval('größe_nº_seq')") == "10\n");
}

TEST_CASE("a SQL_ASCII database takes any bytes", "[rowload]") {
  text_source source{"caf\xe9\n"};
  load_table(connector_to(make_target("encoding SQL_ASCII", "create table t (a text)")), "t",
             source);
  CHECK(in_target("select octet_length(a) from t") == "4\n");
}

TEST_CASE("the target's defaults do not change what a dump means", "[rowload]") {
  const std::string columns = "a text[], b xml, c interval, d date, e timestamptz";
  const scratch_table scratch{columns, R"(
    insert into t values ('{NULL,"NULL"}', 'a<b/>', '-1 day +2 hours', '2024-04-03', '2024-04-03 10:00+05:30'),
      (null, null, '-1 year -2 days -3 hours', '0004-03-02 BC', '1890-01-02 03:04+00'))"};
  const std::string session = make_target("", "create table t (" + columns + R"();
    alter database target set array_nulls = off; alter database target set xmloption = document;
    alter database target set intervalstyle = sql_standard; alter database target set datestyle = 'SQL, DMY';
    alter database target set timezone = 'Asia/Kolkata'; alter database target set timezone_abbreviations = 'India';
    alter database target set standard_conforming_strings = off)");
  const std::string exact = "copy t to stdout (format binary)";
  for (const char* name : {"t.tsv", "t.csv", "t.jsonl", "t.bin", "parts/"}) {
    CAPTURE(name);
    output_of(rowdump_command({"-t", "t", "-o", scratch.directory / name}));
    const process_result ended =
        run(load_command({"-q", "-t", "t", "--truncate", scratch.directory / name}, session));
    check_ends(ended, 0);
    CHECK(ended.err.empty());
    CHECK((in_target(exact) == shared_server().psql(exact)));
  }
  check_ends(run(load_command({"-t", "t", "--truncate", "--columns=a"},
                              session + " options=-carray_nulls=off"),
                 {.input = "{NULL}\n"}),
             0);
  CHECK(in_target("select a[1] is null from t") == "f\n");
}

// Dumps `source` to a directory under the client's own settings.
std::string dump_under(const scratch_table& scratch, const std::string& name,
                       const std::string& options) {
  std::string parts = scratch.directory / name;
  output_of(rowdump_command({"-t", "source", "-o", parts}, "options='" + options + '\''));
  return parts;
}

constexpr const char* styled_sql = R"(
  create table source as select date '2024-04-03' as a, interval '-1 day -2 hours' as b,
    array[timestamptz '2024-04-03 10:00+00'] as c)";

TEST_CASE("a directory is read under its manifest's settings", "[rowload]") {
  const scratch_table scratch{"a date, b interval, c timestamptz[]", styled_sql};
  const std::string options =
      GENERATE("-cdatestyle=SQL,DMY -ctimezone=Europe/Paris", "-cdatestyle=German,MDY",
               "-cdatestyle=Postgres,YMD -cintervalstyle=sql_standard");
  CAPTURE(options);
  const std::string parts = dump_under(scratch, "parts/", options);
  check_ends(run(load_command({"-t", "t", "-j2", parts, parts}, "options=-cdatestyle=ISO,YMD")), 0);
  CHECK(answer("select distinct * from t") == answer("table source"));
  check_fails(run(load_command({"-t", "t", parts, dump_under(scratch, "plain/", "")})), 1,
              "different settings");
}

TEST_CASE("a directory whose zone has another's abbreviation is exact or refused", "[rowload]") {
  const scratch_table scratch{"a date, b interval, c timestamptz[]", styled_sql};
  const std::string parts =
      dump_under(scratch, "parts/", "-cdatestyle=SQL -ctimezone=Asia/Shanghai");
  const process_result ended = run(load_command({"-t", "t", parts}));
  if (ended.status != 0) return check_loads_nothing(ended, "abbreviation");
  CHECK(rows_of_t() == answer("table source"));
}

TEST_CASE("defaults see none of a manifest's settings that its values do not need", "[rowload]") {
  const scratch_table scratch{
      "a date, b interval, c timestamptz[], seen text default "
      "current_setting('TimeZone') || ' ' || current_setting('IntervalStyle')",
      styled_sql};
  const std::string parts =
      dump_under(scratch, "parts/", "-ctimezone=Asia/Tokyo -cintervalstyle=iso_8601");
  check_ends(run(load_command({"-t", "t", parts}, "options=-ctimezone=Europe/Oslo")), 0);
  CHECK(answer("select seen from t") == "Europe/Oslo postgres");
  CHECK(answer("select a, b, c from t") == answer("table source"));
}

}  // namespace
}  // namespace pgflume::test
