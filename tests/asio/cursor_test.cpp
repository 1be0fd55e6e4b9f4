#include "asio/drivers.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/proxy.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

const query numbered{"select i, 'n' || i from generate_series(1, $1) i", 40'000};

TEST_CASE("two cursors are read in turn, with the connection free", "[cursor]") {
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo(),
                              {.statement_cache_size = GENERATE(0U, 4U)});
  const guard work = db->begin();
  const row_puller first = db->cursor(numbered);
  const row_puller second = db->cursor(numbered);
  int wrong = 0;
  for (int number = 1; number <= 40'000; ++number) {
    const typed_row expected{number, 'n' + std::to_string(number)};
    wrong += first() != expected || second() != expected;
    if (number % 4000 == 16) CHECK(db->fetch_optional({"select $1", number}) == number);
  }
  CHECK(wrong == 0);
  CHECK_FALSE(first());
  CHECK_FALSE(second());
  CHECK_FALSE(db->cursor("select 1, 'a' where false")());
  CHECK(db->text("select count(*) from pg_cursors where name <> ''") == "0");
  work.keep();
}

TEST_CASE("leaving a cursor early costs nothing and keeps the transaction", "[cursor]") {
  proxy relay{shared_server()};
  const auto db = make_driver(GENERATE(api::blocking, api::asio), relay.conninfo());
  const guard work = db->begin();
  db->execute("create temp table item as select generate_series(1, 100000) as id");
  relay.take_round_trips();
  const std::size_t before = relay.passed(sender::server);
  CHECK(db->cursor("select id, null from item")() == typed_row{1, std::nullopt});
  CHECK(relay.take_round_trips() == 1);
  CHECK(relay.passed(sender::server) - before < 1000);
  db->execute("drop table item");  // An open cursor would forbid it.
  work.keep();
}

TEST_CASE("a cursor fetches fewer rows when they are large", "[cursor]") {
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo());
  const guard work = db->begin();
  std::vector<std::uint64_t> fetched;
  db->on_query([&](const query_event& event) { fetched.push_back(event.rows); });
  const row_puller next = db->cursor("select i, repeat('x', 300000) from generate_series(1, 23) i");
  while (next()) {
  }
  db->on_query({});
  CHECK(fetched == std::vector<std::uint64_t>{16, 3, 3, 1});
}

TEST_CASE("a cursor that cannot go on says so, and skips no row", "[cursor]") {
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo());
  const auto read_all = [](const row_puller& next) {
    while (next()) {
    }
  };
  CHECK(mentions(thrown_by<usage_error>([&] { db->cursor(numbered); }), "inside a transaction"));
  const guard work = db->begin();
  CHECK_THROWS_AS(db->cursor("select 'a', 'b'"), type_error);
  const row_puller orphan = db->cursor(numbered);
  work.keep();
  const guard later = db->begin();
  CHECK(mentions(thrown_by<usage_error>([&] { read_all(orphan); }), "has ended"));
  const row_puller failing = db->cursor("select 1 / (100 - i), '' from generate_series(1, 200) i");
  CHECK(thrown_by<server_error>([&] { read_all(failing); }).sqlstate() == "22012");
}

TEST_CASE("a cursor takes a prepared statement, and a write", "[cursor]") {
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo());
  const guard work = db->begin();
  db->execute("create temp table item (id int)");
  const prepared_statement add =
      db->prepare("insert into item select generate_series(1, $1) returning id, 'a'");
  CHECK(db->cursor(add(100))() == typed_row{1, "a"});
  CHECK(db->text("select count(*) from item") == "100");
}

}  // namespace
}  // namespace pgflume::test
