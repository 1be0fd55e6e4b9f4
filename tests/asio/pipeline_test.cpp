#include <chrono>
#include <numeric>

#include "asio/drivers.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/proxy.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

TEST_CASE("a pipeline gives each statement's result, in one round trip", "[pipeline]") {
  proxy relay{shared_server()};
  const auto db = make_driver(GENERATE(api::blocking, api::asio), relay.conninfo());
  const prepared_statement twice = db->prepare("select $1::int * 2");
  relay.take_round_trips();
  const std::vector<result> all =
      db->pipeline({"create temp table sale (id int)",
                    {"insert into sale values ($1), (8) returning id", 7},
                    "",
                    twice(4).with_result_formats({wire_format::binary}),
                    "select count(*) from sale"});
  CHECK(relay.take_round_trips() == 1);
  REQUIRE(all.size() == 5);
  CHECK(all[0].summary().command == "CREATE TABLE");
  CHECK(all[1].summary().rows == 2);
  CHECK(all[1][0][0].as<int>() == 7);
  CHECK(all[2].columns().empty());
  CHECK(all[3][0][0].bytes() == std::string_view{"\0\0\0\10", 4});
  CHECK(all[4][0]["count"].as<int>() == 2);
  CHECK(db->pipeline({}).empty());
}

TEST_CASE("a pipeline is all or nothing, and its error names the statement", "[pipeline]") {
  using namespace std::chrono_literals;
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo());
  db->execute("create temp table sale (id int unique deferrable initially deferred)");
  const query add = "insert into sale values (1)";
  const auto failure = thrown_by<server_error>([&] { db->pipeline({add, "select 1 / 0", add}); });
  CHECK(failure.statement() == "select 1 / 0");
  CHECK(mentions(failure, "pipeline statement 2"));
  CHECK(thrown_by<server_error>([&] { db->pipeline({add, add}); }).statement() == "commit");
  CHECK_THROWS_AS(db->pipeline({add, "copy sale to stdout"}), usage_error);
  CHECK_THROWS_AS(db->pipeline({add.with_timeout(20ms), "select pg_sleep(600)"}), timeout_error);
  CHECK(db->text("select count(*) from sale") == "0");
}

TEST_CASE("a long pipeline does not deadlock, and keeps a float's digits", "[pipeline]") {
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo());
  db->execute("create temp table sums (v numeric)");
  std::vector<query> statements(400, {"select $1::text", std::string(20'000, 'x')});
  for (const double value : {0.5, 0.1 + 0.2, 0.1 + 0.2})
    statements.emplace_back("insert into sums values ($1)", value);
  statements.emplace_back("select sum(v) + $1::numeric from sums", 0.1 + 0.7);
  const std::vector<result> all = db->pipeline(statements);
  CHECK(all[399][0][0].bytes().size() == 20'000);
  CHECK(all.back()[0][0].bytes() == "1.89999999999999998");
}

TEST_CASE("execute_many delivers what its sets return, in order", "[pipeline]") {
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo());
  db->execute("create temp table sale (id int primary key)");
  std::vector<int> ids(GENERATE(0U, 3U, 20'000U));
  std::iota(ids.begin(), ids.end(), 0);
  const query sql = "insert into sale select $1::int where $1 <> 1 returning id, repeat('x', 40)";
  const query insert = GENERATE(false, true) ? db->prepare(sql)() : sql;
  std::vector<int> returned;
  const summary done =
      db->returning(insert, ids, [&](const typed_row& row) { returned.push_back(get<0>(row)); });
  std::erase(ids, 1);
  CHECK((returned == ids));
  CHECK(done.rows == ids.size());

  const auto ignore = [](const typed_row&) {};
  CHECK(mentions(thrown_by<server_error>([&] {
                   db->returning(insert, {-1, -1}, ignore);
                 }),
                 "parameter set 2"));
  CHECK_THROWS_AS(db->returning("select $1::int", {1}, ignore), type_error);
  CHECK(db->text("select count(*) from sale where id < 0") == "0");
}

TEST_CASE("a script gives each statement's result", "[pipeline]") {
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo());
  const std::vector<result> all = db->fetch_script(
      "create temp table sale as select generate_series(1, 50000) as id;; table sale; "
      "delete from sale where id > 2; select 'a' as letter, null");
  REQUIRE(all.size() == 4);
  CHECK(all[1].size() == 50'000);
  CHECK(all[1][49'999][0].as<int>() == 50'000);
  CHECK(all[2].summary().rows == 49'998);
  CHECK(all[2].columns().empty());
  CHECK(all[3][0]["letter"].bytes() == "a");
  CHECK(db->fetch_script(" ").empty());
  CHECK_THROWS_AS(db->fetch_script("delete from sale; select 1 / 0"), server_error);
  CHECK_THROWS_AS(db->fetch_script("select 1; copy sale to stdout"), usage_error);
  CHECK(db->fetch_optional("select count(*) from sale") == 2);
}

TEST_CASE("fetch_optional gives no row or one", "[pipeline]") {
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo());
  CHECK(db->fetch_optional("select 7") == 7);
  CHECK_FALSE(db->fetch_optional("select 7 where false"));
  CHECK_THROWS_AS(db->fetch_optional("values (1), (2)"), row_count_error);
  CHECK_THROWS_AS(db->fetch_optional("select null::int"), value_error);
}

}  // namespace
}  // namespace pgflume::test
