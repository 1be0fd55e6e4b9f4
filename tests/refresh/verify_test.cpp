// Tests --verify: what it takes for a difference, and how it names one.

#include <pgflume/refresh.hpp>

#include "refresh/two_databases.hpp"
#include "support/proxy.hpp"

namespace pgflume::test {
namespace {

TEST_CASE("--verify names each table that differs, and changes nothing", "[verify]") {
  const std::string kind = GENERATE("server", "binary", "csv");
  CAPTURE(kind);
  two_databases both;
  const arguments way = both.way(kind);
  check_ends(both.target.load(way), 0);
  both.target.sql(
      "refresh materialized view best with no data; update sale set who = who where id % 7 = 0");
  check_ends(both.target.load(way + arguments{"--verify"}), 0, "5 tables");

  both.target.sql(
      "update only note set body = '' where body is null; delete from sale where id = 5;"
      "drop materialized view best; alter table team rename name to title");
  const std::string before = both.target.dump();
  const std::string report = both.folder / "report.json";
  const process_result ended = both.target.load(way + arguments{"--verify", "--report", report});
  check_ends(ended, 4, "public.note differs: it has as many rows as the source, but other values");
  CHECK(contains(ended.err, "public.sale differs: its rows number 11999, and the source's 12000"));
  CHECK(contains(ended.err, "  missing: (id, at)=(5,2023-12-06)\n"));
  CHECK(contains(ended.err, "  extra: (body)=(\"\")\n"));
  CHECK(contains(read_file(report), "\"(5,2023-12-06)\""));
  CHECK(contains(ended.err, "public.best differs: the target has no such table"));
  CHECK(contains(ended.err, "public.team differs: column \"name\" does not exist"));
  CHECK(!contains(ended.err, "urgent_note"));
  CHECK(!contains(ended.err, "person"));
  CHECK(contains(read_file(report), "11999"));
  CHECK(both.target.dump() == before);
}

TEST_CASE("--verify sees swapped values, doubled rows and rounded ones", "[verify]") {
  const std::string kind = GENERATE("server", "csv");
  const auto [source, target] = GENERATE(
      std::pair{"(1, 2), (3, 4)", "(1, 4), (3, 2)"}, std::pair{"(1, 1), (1, 1)", "(2, 2), (2, 2)"},
      std::pair{"(1, null)", "(null, 1)"}, std::pair{"(1.5, 1)", "(1.5, 1)"});
  CAPTURE(kind, source);
  two_databases both{
      "", std::string{"create table t (a numeric, b int); insert into t values "} + source};
  both.target.sql(std::string{"create table t (a numeric(3), b int8); insert into t values "} +
                  target);
  check_ends(both.target.load(both.way(kind) + arguments{"--verify"}), 4, "public.t differs");
}

TEST_CASE("--verify sees where a value ends, in as many columns as a table can have", "[verify]") {
  std::string columns = "a text, b bpchar";
  for (int at = 3; at <= 1600; ++at) columns += ", c" + std::to_string(at) + " int";
  two_databases both{"create table t (" + columns + "); insert into t values ('x', 'y')", ""};
  const arguments verify = both.way("server") + arguments{"--verify"};
  check_ends(both.target.load(verify), 0);
  for (const std::string row :
       {"'xy', '', null", "'y', 'x', null", "'x', 'y ', null", "'x', 'y', 0"}) {
    both.target.sql("update t set (a, b, c1600) = (" + row + ')');
    check_ends(both.target.load(verify), 4, "public.t differs");
  }
}

TEST_CASE("--verify takes the copy's own choice of rows and columns", "[verify]") {
  two_databases both{
      "create table t (at timestamptz, secret text)",
      "insert into t values ('2024-01-01 20:00+00', 'a'), ('2024-01-01 10:00+00', 'b');"
      "alter database source set timezone = 'Asia/Tokyo'"};
  const arguments some = both.way(
      "server", {"-t", "t", "--where", "at::date = '2024-01-02'", "--exclude-column", "secret"});
  check_ends(both.target.load(some), 0, "1 row");
  check_ends(both.target.load(some + arguments{"--verify"}), 0);
  check_ends(both.target.load(both.way("server") + arguments{"--verify"}), 4);
}

TEST_CASE("--verify and the source of a copy turn a database's timeouts off", "[verify]") {
  two_databases both{"",
                     "create view v as select current_setting('statement_timeout') as said;"
                     "alter database source set statement_timeout = '1h'"};
  both.target.sql("create table v (said text); alter database target set statement_timeout = '1h'");
  const arguments way = both.way("server", {"-t", "v"});
  check_ends(both.target.load(way), 0, "1 row");
  CHECK(both.target.sql("select count(*) from v where said = '0'") == "1\n");
  both.target.sql(
      "drop table v; create view v as select current_setting('statement_timeout') as said");
  check_ends(both.target.load(way + arguments{"--verify"}), 0);
}

connector connector_to(const test_database& database) {
  return [conninfo = database.conninfo()] { return connection{conninfo}; };
}

TEST_CASE("--verify names the keys of rows that differ, at any size", "[verify]") {
  // More than 20,000 rows are searched by buckets.
  const std::string count = GENERATE("20000", "20001");
  two_databases both{
      "create table t (secret int unique, id int, v text, unique (id) include (v));"
      "insert into t (id, v) select i, i from generate_series(1, " +
          count + ") i",
      "update t set v = null where id = 7; update t set id = 0 where id = 9"};
  const auto compare = [&] {
    return verify_tables(connector_to(both.source), {{{.name = "t", .columns = {"v", "id"}}}},
                         connector_to(both.target))
        .at(0);
  };
  const table_comparison found = compare();
  CHECK(found.key_columns == std::vector<std::string>{"id"});
  std::vector<std::pair<std::string, row_state>> rows;
  for (const row_difference& each : found.differing_rows) rows.emplace_back(each.key, each.state);
  CHECK(rows == decltype(rows){{"(0)", row_state::missing},
                               {"(7)", row_state::changed},
                               {"(9)", row_state::extra}});

  both.target.sql("update t set v = 'other'");
  CHECK(compare().differing_rows.size() == 10);
}

TEST_CASE("without a key, --verify names a row by its values, cut short", "[verify]") {
  // No pass can part rows that are all the same.
  two_databases both{
      "create table t (v text); insert into t select 'same' from generate_series(1, 20001)",
      "insert into t values ('same'), (repeat('é', 300)), (E'a\\nb')"};
  const process_result ended = both.target.load(both.way("server") + arguments{"--verify"});
  check_ends(ended, 4, "missing: (v)=(same)\n");
  CHECK(contains(ended.err, "ééé...\n"));
  CHECK(contains(ended.err, "missing: (v)=(\"a?b\")\n"));
}

TEST_CASE("--verify sees a sequence that is behind its rows", "[verify]") {
  two_databases both{
      "create table t (up serial, down int generated by default as identity (increment -1),"
      "  round int generated by default as identity (maxvalue 9 cycle));"
      "create sequence s maxvalue 100; create table odd (id int default nextval('s'));"
      "grant select on t, odd to clerk",
      "insert into t select from generate_series(1, 10); insert into odd values (default), (999)"};
  const arguments way = both.way(GENERATE("server", "csv"));
  check_ends(both.target.load(way), 0);
  const arguments verify = way + arguments{"--verify"};
  check_ends(both.target.load(verify), 0);
  both.target.sql("select setval('t_up_seq', 11, false), setval('t_round_seq', 2)");
  check_ends(both.target.load(verify), 0);

  both.target.sql("select setval('t_up_seq', 10, false), setval('t_down_seq', -9)");
  const process_result ended = both.target.load(verify);
  check_ends(ended, 4, "the sequence public.t_up_seq is behind the rows of column \"up\"");
  CHECK(contains(ended.err, "public.t_down_seq is behind"));
  CHECK(contains(ended.err, "1 not the same"));
  check_ends(both.target.load(verify, "clerk"), 0, "passed over the sequence public.t_up_seq");
}

TEST_CASE("a sequence that is as far behind at the source is no difference", "[verify]") {
  two_databases both{"create table t (id serial); insert into t values (5)", ""};
  check_ends(both.target.load(both.way(GENERATE("server", "csv")) + arguments{"--verify"}), 0);
}

TEST_CASE("--verify tells times an hour apart under any DateStyle", "[verify]") {
  // Moscow's clocks went back that night, and both hours are called MSK.
  two_databases both{"create table t (at timestamptz)",
                     "insert into t values ('2014-10-25 21:30+00')"};
  both.target.sql(
      "insert into t values ('2014-10-25 22:30+00');"
      "alter database target set datestyle = 'SQL, DMY';"
      "alter database target set timezone = 'Europe/Moscow'");
  const arguments verify = both.way(GENERATE("server", "csv")) + arguments{"--verify"};
  check_ends(both.target.load(verify), 4, "missing: (at)=(\"2014-10-25 21:30:00+00\")");
  both.target.sql("update t set at = at - interval '1 hour'");
  check_ends(both.target.load(verify), 0);
}

TEST_CASE("--verify compares a table with a materialized view, on either side", "[verify]") {
  two_databases both{"",
                     "create table a as select 1 as n; create materialized view b as select 1 as n;"
                     "create materialized view c as select 1 as n"};
  both.target.sql(
      "create table b as select 2 as n; create materialized view a as table b;"
      "create materialized view c as select 2 as n");
  const arguments verify = both.way(GENERATE("server", "csv")) + arguments{"--verify"};
  const process_result ended = both.target.load(verify);
  check_ends(ended, 4, "public.a differs");
  CHECK(contains(ended.err, "public.b differs"));
  CHECK(contains(ended.err, "passed over the materialized view public.c"));

  both.target.sql("update b set n = 1; refresh materialized view a");
  check_ends(both.target.load(verify), 0, "2 tables");
  both.target.sql("refresh materialized view a with no data");
  check_ends(both.target.load(verify), 4, "has not been populated");
}

TEST_CASE("--verify passes a good load from SQL_ASCII", "[verify]") {
  const std::string encoding = GENERATE("utf8", "latin1", "sql_ascii");
  const server& cluster = shared_server();
  cluster.psql(
      "drop database if exists bytes; drop database if exists decoded;"
      "create database bytes encoding sql_ascii locale 'C' template template0;"
      "create database decoded locale 'C' template template0 encoding " +
      encoding);
  const std::string source = cluster.conninfo(route::unix_socket, "bytes");
  cluster.psql("create table t (v text)", "dbname=bytes");
  cluster.psql("create table t (v text)", "dbname=decoded");
  const auto load = [](const arguments& flags) {
    return run(load_command(flags, "dbname=decoded"));
  };
  for (const bool is_latin : {false, true}) {
    cluster.psql(std::string{"truncate t; insert into t values (E'"} +
                     (is_latin ? R"(th\xe9)" : R"(th\xc3\xa9)") + "')",
                 "dbname=bytes");
    const temp_directory folder;
    const std::string dump = folder / "dump/";
    output_of({PGFLUME_ROWDUMP, "-d", source, "-t", "t", "-F", "csv", "-o", dump});
    for (arguments way : {arguments{"--from", source}, arguments{dump}}) {
      CAPTURE(encoding, is_latin, way);
      if (is_latin) way = way + arguments{"--encoding", "ISO-8859-1"};
      check_ends(load(way + arguments{"--truncate"}), 0);
      check_ends(load(way + arguments{"--verify"}), 0);
      cluster.psql("update t set v = 'the'", "dbname=decoded");
      check_ends(load(way + arguments{"--verify", "--report", folder / "report.json"}), 4,
                 "extra: (v)=(the)");
    }
  }
}

TEST_CASE("--verify matches names as a load does, also under quote_all_identifiers", "[verify]") {
  two_databases both{"", R"(create table t ("Id" int, "Body Mass" text, r regclass);
                            insert into t values (1, 'a', 't'))"};
  both.target.sql("create table t (r regclass, id int, body_mass text)");
  const std::string quoting = GENERATE("source", "target");
  shared_server().psql("alter database " + quoting + " set quote_all_identifiers = on");
  const arguments way = both.way(GENERATE("server", "csv"));
  check_ends(both.target.load(way), 0);
  check_ends(both.target.load(way + arguments{"--verify"}), 0);
  both.target.sql("update t set id = 2");
  check_ends(both.target.load(way + arguments{"--verify"}), 4, "public.t differs");
}

TEST_CASE("--verify is refused where a table would be its own source", "[verify]") {
  const test_database one{
      shared_server(), "target",
      "create table p (n int) partition by list (n); create table p1 partition of p default;"
      "create table other (n int); create view v as table other"};
  const auto verify = [&](const arguments& choice) {
    return one.load(arguments{"--verify", "--from", one.conninfo()} + choice);
  };
  for (const arguments& choice :
       {arguments{"-t", "other"}, arguments{"--from-table", "p1", "-t", "p"},
        arguments{"--from-table", "v", "-t", "other"}, arguments{"-c", "table p", "-t", "p"}}) {
    check_ends(verify(choice), 1, "would be its own source");
  }
  check_ends(verify({"--from-table", "p", "-t", "other"}), 0);
}

TEST_CASE("between two servers, --verify moves no rows", "[verify]") {
  two_databases both;
  check_ends(both.target.load(both.way("server")), 0);
  proxy link{shared_server()};
  check_ends(
      both.target.load({"--verify", "-n", "public", "--from", link.conninfo() + " dbname=source"}),
      0);
  // The rows of `sale` alone take 400,000.
  CHECK(link.passed(sender::server) < 50'000);
}

}  // namespace
}  // namespace pgflume::test
