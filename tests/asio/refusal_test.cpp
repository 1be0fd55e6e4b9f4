// Statements that would quietly do something other than what their caller meant.
#include "asio/drivers.hpp"
#include "asio/operations.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"

namespace pgflume::test {
namespace {

std::unique_ptr<driver> with_account() {
  auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo(),
                        {.statement_cache_size = GENERATE(0U, 8U)});
  db->script(R"(
      create temp table account (balance numeric); insert into account values (123456789.12345678);
      create procedure pg_temp.empty_and_commit(n int) language plpgsql
        as $$ begin delete from account; commit; end $$)");
  return db;
}

constexpr const char* balance = "select string_agg(balance::text, ' ') from account";
constexpr const char* opening_balance = "123456789.12345678";

TEST_CASE("a value with no placeholder is refused by every call", "[refusals]") {
  const auto db = with_account();
  for (const char* sql :
       {"update account set balance = $1", "update account set balance = $2",
        "update account set balance = $1 -- where id = $2",
        "update account set balance = $1 /*$2*/",
        "update account set balance = $1 returning '$2', $$$2$$ as a$2, 1 as \"$2\""}) {
    CAPTURE(sql);
    CHECK_THROWS_AS(db->execute({sql, 0, 3}), usage_error);
    CHECK_THROWS_AS(db->execute({sql, 0.5, "3"}), error);
    CHECK_THROWS_AS(db->peek({sql, 0, 3}), usage_error);
    CHECK_THROWS_AS(db->pipeline({"delete from account", {sql, 0, 3}}), usage_error);
  }
  CHECK_THROWS_AS(db->execute_many("delete from account", {3}), usage_error);
  CHECK(db->text(balance) == opening_balance);

  CHECK(db->text({"select '-' || $2 || $1 || $2", "a", "b"}) == "-bab");
  db->script("set standard_conforming_strings = off; set escape_string_warning = off");
  CHECK(db->text({"select 'it\\'s ' || $1", "fine"}) == "it's fine");
}

TEST_CASE("SQL cannot end the transaction of a guard", "[refusals]") {
  const auto db = with_account();
  const guard work = db->begin();
  db->execute("delete from account");
  for (const char* sql : {"commit", "/* now */ END work", "commit and chain", "abort",
                          "rollback and chain", "prepare transaction 'mine'"}) {
    CAPTURE(sql);
    CHECK_THROWS_AS(db->execute(sql), usage_error);
    CHECK_THROWS_AS(db->script(std::string{"select 1; "} + sql + "; begin"), usage_error);
    CHECK_THROWS_AS(db->pipeline({"select 1", sql}), usage_error);
  }
  db->script("savepoint mine; select 'commit; end'; rollback work to mine; do $$ begin end $$");
  if (std::stoi(*db->setting("server_version")) >= 14) {
    db->script(
        "create function pg_temp.one() returns int begin atomic select case when true then 1 end;"
        " end; select 1");
  }
  work.undo();
  CHECK(db->text(balance) == opening_balance);

  int runs = 0;
  CHECK_THROWS_AS(db->transact("commit", {}, [&] { ++runs; }), usage_error);
  CHECK(runs == 1);
  db->script("begin; delete from account; commit");
}

TEST_CASE("nothing commits part of a pipeline", "[refusals]") {
  const auto db = with_account();
  CHECK_THROWS_AS(db->pipeline({"delete from account", "commit", "select 1 / 0"}), usage_error);
  const query call{"call pg_temp.empty_and_commit($1)", 1};
  const auto state_of = [](auto run) {
    return std::string{thrown_by<server_error>(run).sqlstate()};
  };
  CHECK(state_of([&] { db->pipeline({call, "select 1 / 0"}); }) == "2D000");
  CHECK(state_of([&] { db->execute_many(call.sql(), {1, 2}); }) == "2D000");
  CHECK(state_of([&] { db->pipeline({"vacuum account", "select 1 / 0"}); }) == "25001");
  CHECK_THROWS_AS(db->pipeline({call, "begin", "select 1 / 0"}), usage_error);
  CHECK(db->state() == connection_state::idle);
  CHECK(db->text(balance) == opening_balance);

  db->pipeline({"begin", "update account set balance = 1", "commit"});
  db->pipeline({"do $$ begin update account set balance = balance + 1; end $$", "select"});
  db->execute(
      "create procedure pg_temp.add(n int) language sql as "
      "'update account set balance = balance + n'");
  db->execute_many("call pg_temp.add($1)", {3, 4});
  db->execute_many("call pg_temp.add($1)", {});
  CHECK(db->state() == connection_state::idle);
  CHECK(db->text(balance) == "9");
}

TEST_CASE("a float means what it does in the prepared statement, whatever its value",
          "[refusals]") {
  const auto db = with_account();
  const guard work = GENERATE(false, true) ? db->begin() : guard{};
  const auto outcome = [&](const query& change) {
    db->execute({"update account set balance = $1", opening_balance});
    db->execute(change);
    return db->text(balance);
  };
  for (const double value : {0.01, 0.1 + 0.2, 3.0}) {
    const char* add = "update account set balance = balance + $1";
    const std::string exact = outcome(db->prepare(add)(value));
    CAPTURE(value, exact);
    CHECK(outcome({add, value}) == exact);
    CHECK(outcome({"update account set balance = balance + coalesce($1, 0)", value}) == exact);
    CHECK(outcome({"update account set balance = balance + x from unnest($1) x",
                   std::vector{value}}) == exact);
  }
  CHECK(outcome({"update account set balance = balance + $1", 0.01}) == "123456789.13345678");
  CHECK(db->text({"select count(*) from account where balance = $1", 123456789.13345678}) == "1");
  CHECK(db->text({"select count(*) from account where balance = $1", 123456789.13345676}) == "0");

  const char* beside = "select count(*) from account where balance = $1 and $2 is not null";
  db->execute("update account set balance = 0.10000000000000000001");
  CHECK(db->text({beside, 0.1, 0.5}) == "0");
  const char* mixed = "update account set balance = 1 returning $1::real || ' ' || to_json($2)";
  CHECK(db->text({mixed, 1.5F, 2.5}) == "1.5 2.5");
  db->execute("create temp table shadowed (v float8)");
  const std::vector<result> made =
      db->pipeline({"drop table shadowed",
                    "create temp table shadowed (v numeric)",
                    {"insert into shadowed values ($1) returning v", 0.1 + 0.2},
                    "create temp table fresh (r real, z float8)",
                    {"insert into fresh values ($1, $2) returning r || ' ' || z", 4.99F, -0.0}});
  CHECK(made[2][0][0].bytes() == "0.30000000000000004");
  CHECK(made[4][0][0].bytes() == "4.99 -0");

  db->execute("create temp table reading (value float8)");
  const char* insert = "insert into reading select unnest($1)";
  CHECK(mentions(thrown_by<value_error>([&] {
                   db->execute({insert, std::vector{-0.0}});
                 }),
                 "$1::float8[]"));
  CHECK_THROWS_AS(db->execute({insert, std::vector{4.99F}}), value_error);
  db->execute({insert, std::vector{5e-324, 1.7976931348623157e308}});
  db->execute({"insert into reading values ($1)", -0.0});
  CHECK(db->text("select array(table reading order by 1)") ==
        "{-0,5e-324,1.7976931348623157e+308}");
}

TEST_CASE("a connection is UTF-8 unless the user or SQL_ASCII says otherwise", "[refusals]") {
  const api kind = GENERATE(api::blocking, api::asio);
  for (const std::string encoding : {"LATIN1", "SQL_ASCII"}) {
    shared_server().psql("drop database if exists coded");
    shared_server().psql("create database coded template template0 locale 'C' encoding " +
                         encoding);
    const std::string conninfo = shared_server().conninfo(route::unix_socket, "coded");
    const auto db = make_driver(kind, conninfo);
    db->execute("discard all");
    CHECK(db->setting("client_encoding") == (encoding == "LATIN1" ? "UTF8" : encoding));
    CHECK(db->text({"select length($1)", "Müller"}) == (encoding == "LATIN1" ? "6" : "7"));
    for (const char* choice : {" client_encoding=LATIN1", " options=--client-encoding=LATIN1"})
      CHECK(make_driver(kind, conninfo + choice)->setting("client_encoding") == "LATIN1");
  }
}

}  // namespace
}  // namespace pgflume::test
