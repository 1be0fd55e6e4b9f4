// What is particular to a source that is a server.

#include <cstdlib>

#include <pgflume/connection.hpp>

#include "refresh/two_databases.hpp"

namespace pgflume::test {
namespace {

constexpr const char* odd_types = R"(
create type mood as enum ('sad', 'glad');
create domain small as int check (value < 100);
create type pair as (m mood, s small[], t timestamptz);
create table own (m mood[], p pair[], s small, r tstzmultirange);
create table spans (i interval, a interval[]);
create table nameless (c regclass, a aclitem[], v int2vector, q tsquery, m money, x xml);
create table nothing ();
)";

constexpr const char* odd_values = R"(
insert into own values ('{sad}', array[row('glad', '{1}', '1890-01-01')::pair], 7, '{[2024-01-01,)}');
insert into spans values ('-1 year 2 days -3 s', '{1 day,NULL}');
insert into nameless values ('spans', '{app=r/app}', '', '', 12.34, 'a<b/>');
insert into nothing select from generate_series(1, 3);
)";

void check_copies_exactly(const server& from, const server& to) {
  two_databases both{odd_types, odd_values, to, from};
  // A server's own settings must not reach the copy.
  both.source.sql(read_file(source_path("tests/support/edge-values.sql")) +
                  ";alter database source set datestyle = 'German';"
                  "alter database source set intervalstyle = sql_standard;"
                  "alter database source set timezone = 'Asia/Kolkata';"
                  "alter database source set extra_float_digits = 0");
  both.target.sql(read_file(source_path("tests/support/edge-values.sql")) +
                  ";alter database target set array_nulls = off");
  for (const char* wire : {"auto", "text"}) {
    CAPTURE(wire);
    const arguments all = both.way("server", {});
    check_ends(both.target.load(all + arguments{"--truncate", "--wire", wire}), 0);
    check_ends(both.target.load(all + arguments{"--verify"}), 0);
    CHECK(both.target.sql("select i, a, own.*, c, (select count(*) from nothing) "
                          "from spans, own, (select c from nameless) n") ==
          "-1 years +2 days -00:00:03|{\"1 day\",NULL}|{sad}|"
          "{\"(glad,{1},\\\"1890-01-01 00:00:00+00\\\")\"}|7|{[\"2024-01-01 "
          "00:00:00+00\",)}|spans|3\n");
  }
}

TEST_CASE("odd types and settings are copied exactly", "[from]") {
  check_copies_exactly(shared_server(), shared_server());
}

TEST_CASE("tables are copied between major versions, both ways", "[from][versions]") {
  const char* const other = std::getenv("PGFLUME_OTHER_PG_BINDIR");
  if (other == nullptr) {
    WARN("skipped: PGFLUME_OTHER_PG_BINDIR does not name the programs of a second version");
    return;
  }
  const server second{{"env", std::string{"PGFLUME_PG_BINDIR="} + other}};
  for (const auto& [from, to] :
       {std::pair{&shared_server(), &second}, {&second, &shared_server()}}) {
    check_copies_exactly(*from, *to);
    two_databases both{shop_schema, shop_rows, *to, *from};
    for (const char* jobs : {"1", "3"}) {
      check_ends(both.target.load(both.way("server") + arguments{"--truncate", "-j", jobs}), 0);
      check_ends(both.target.load(both.way("server") + arguments{"--verify"}), 0);
    }
  }
  const auto has_infinity = [](const server& each) {
    return std::stoi(each.psql("show server_version_num")) >= 170000;
  };
  if (has_infinity(second) == has_infinity(shared_server())) return;
  const server& newer = has_infinity(second) ? second : shared_server();
  // In binary, the older server would take it for 178 million years.
  two_databases both{"create table t (i interval)", "insert into t values ('infinity')",
                     &newer == &second ? shared_server() : second, newer};
  check_ends(both.target.load(both.way("server")), 1, "infinity");
}

TEST_CASE("a column of another type is converted, or refused by its value", "[from]") {
  two_databases both{"",
                     "create table t (a int8, b int4, c text); insert into t values (7, 8, '9')"};
  both.target.sql("create table t (extra text default 'x', c int, b numeric, a float8)");
  check_ends(both.target.load(both.way("server")), 0);
  CHECK(both.target.sql("table t") == "x|9|8|7\n");
  both.source.sql("insert into t values (1, 1, 'one')");
  check_ends(both.target.load(both.way("server")), 1,
             "the source's public.t, line 2: column \"c\"");
}

TEST_CASE("a query or one table fills a table of another name", "[from]") {
  two_databases both;
  check_ends(both.target.load(both.way("server", {"-c", "select id, name from team where id = $1",
                                                  "--param", "2", "-t", "one", "--create"})),
             0);
  CHECK(both.target.sql("table one") == "2|blue\n");
  both.target.sql("alter table one add primary key (id); insert into one values (9, 'gone')");
  check_ends(
      both.target.load(both.way("server", {"--from-table", "team", "-t", "one", "--omit", "boss",
                                           "--on-conflict", "update", "--delete-missing"})),
      0);
  CHECK(both.target.sql("table one order by id") == "1|red\n2|blue\n");
  check_ends(both.target.load(both.way("server", {"-c", "select 1 as id where false", "-t", "one",
                                                  "--on-conflict", "skip", "--delete-missing"})),
             1, "--allow-empty");
  check_ends(both.target.load(both.way("server", {"-c", "select 1"})), 1, "-t");
  check_ends(
      both.target.load(both.way("server", {"-c", "delete from note returning *", "-t", "note"})), 1,
      "writes nothing");
  check_ends(
      both.target.load(both.way("server", {"-t", "one", "--truncate", "-c",
                                           "select i + 10 + 0 / (90000 - i) as id, '' as name "
                                           "from generate_series(1, 90001) i"})),
      1, "division by zero");
  CHECK(both.target.sql("select count(*) from one") == "2\n");
}

TEST_CASE("the bytes of a SQL_ASCII source are UTF-8, or what --encoding says", "[from]") {
  const server& cluster = shared_server();
  cluster.psql(
      "create database raw encoding sql_ascii template template0;"
      "create database latin encoding latin1 template template0");
  const auto copy = [&](const std::string& bytes, const arguments& flags) {
    cluster.psql("drop table if exists t; create table t as select E'" + bytes + "' as v",
                 "dbname=raw");
    return run(load_command(
        arguments{"--create", "--truncate", "--from", cluster.conninfo(route::unix_socket, "raw")} +
            flags,
        "dbname=latin"));
  };
  const auto stored = [&] { return cluster.psql("table t", "dbname=latin client_encoding=UTF8"); };
  check_ends(copy(R"(caf\xc3\xa9)", {}), 0);
  CHECK(stored() == "café\n");
  check_ends(copy(R"(th\xe9)", {}), 1, "--encoding");
  check_ends(copy(R"(th\xe9)", {"--encoding", "LATIN1"}), 0);
  CHECK(stored() == "thé\n");
}

TEST_CASE("all tables are read as of one moment", "[from]") {
  two_databases both{"create table a (n int); create table b (n int)",
                     "insert into a values (1); insert into b values (1)"};
  connection holder{both.target.conninfo()};
  holder.execute_script("begin; lock table a, b");
  process loading{both.target.load_command(both.way("server"))};
  REQUIRE(eventually_loaders(1, "wait_event_type = 'Lock'"));
  both.source.sql("update a set n = 2; insert into b values (2)");
  holder.execute("commit");
  check_ends(loading.wait(), 0);
  CHECK(both.target.sql("select * from a, b") == "1|1\n");
}

TEST_CASE("a database is not copied onto itself", "[from]") {
  two_databases both;
  const std::string before = both.source.dump();
  check_ends(both.source.load(both.way("server") + arguments{"--truncate"}), 1, "wait for itself");
  CHECK(both.source.dump() == before);
}

TEST_CASE("a source that cannot be reached is named, without its password", "[from]") {
  two_databases both{"", ""};
  const process_result ended = both.target.load(
      {"--from", both.source.conninfo() + " dbname=absent password=hunter2", "-n", "public"});
  check_ends(ended, 2, "absent");
  CHECK(!contains(ended.err, "hunter2"));
}

}  // namespace
}  // namespace pgflume::test
