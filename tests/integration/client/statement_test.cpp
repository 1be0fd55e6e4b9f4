#include <chrono>
#include <thread>
#include <tuple>
#include <vector>

#include "integration/client/modes.hpp"
#include "integration/typed/routes.hpp"
#include "support/errors.hpp"
#include "support/messages.hpp"

namespace pgflume::test {
namespace {

using namespace std::chrono_literals;

// Counts from 1 without end, calling a hook for each number.
struct counter {
  counter begin() const { return *this; }
  static std::default_sentinel_t end() { return {}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return false; }
  void operator++() { hook(++number); }
  int operator*() const { return number; }

  std::function<void(int)> hook;
  int number = 1;
};

TEST_CASE("a prepared statement streams in every mode, raw and typed", "[statements]") {
  connection db{shared_server().conninfo()};
  const prepared_statement upto =
      db.prepare("select i, 'r' || i from generate_series(1, $1::int8) i");
  CHECK(upto.columns()[0].name() == "i");
  std::vector<fields> rows;
  read_all(db, EVERY_MODE, upto(2), [&](row_view row) { rows.push_back(fields_of(row)); });
  CHECK(rows == std::vector<fields>{{"1", "r1"}, {"2", "r2"}});
  CHECK(db.fetch_one<int, std::string>(upto(std::int64_t{1})) == std::tuple{1, "r1"});
  CHECK(db.describe(upto())->size() == 2);
}

TEST_CASE("a prepared statement never reads one type's bytes as another's", "[statements]") {
  connection db{shared_server().conninfo()};
  CHECK(db.fetch_value<double>(db.prepare("select $1::float8")(std::int64_t{7})) == 7.0);
  CHECK_THROWS_AS(db.execute(db.prepare("select $1::int8")(0.5)), server_error);
}

TEST_CASE("a prepared statement lasts as long as its owners, on its own connection",
          "[statements]") {
  connection db{shared_server().conninfo()};
  const auto on_server = [&] {
    return db.fetch_value<int>("select count(*) from pg_prepared_statements");
  };
  CHECK_THROWS_AS(db.prepare("selec 1"), server_error);
  CHECK_THROWS_AS(db.prepare({"select $1", 1}), usage_error);
  {
    const query outliving = db.prepare("select 1")();
    CHECK(on_server() == 1);
    CHECK(db.fetch_value<int>(outliving) == 1);
    CHECK_THROWS_AS(connection{shared_server().conninfo()}.execute(outliving), usage_error);
  }
  CHECK(on_server() == 0);
}

TEST_CASE("the columns and the summary of a temporary outlive it", "[statements]") {
  connection db{shared_server().conninfo()};
  const query one{"select 1 as n"};
  const column_list& fetched = db.fetch(one).columns();
  const column_list& of_row = db.fetch_one(one).columns();
  const column_list& of_first = db.fetch(one)[0].columns();
  const column_list& streamed = db.stream(one).columns();
  const column_list& batched = db.batches(one).columns();
  const column_list& prepared = db.prepare(one).columns();
  const summary& ending = db.fetch(one).summary();
  for (const column_list* each : {&fetched, &of_row, &of_first, &streamed, &batched, &prepared}) {
    CHECK((*each)[0].name() == "n");
  }
  CHECK(ending.command == "SELECT");
}

TEST_CASE("one row and one value mean exactly that", "[statements]") {
  connection db{direct_or_pooled()};
  const row only = db.fetch_one("select 'a' as name");
  CHECK(only["name"].bytes() == "a");
  CHECK_FALSE(db.fetch_value<std::optional<int>>("select null::int"));
  CHECK_THROWS_AS(db.fetch_value<int>("select 1 where false"), row_count_error);
  CHECK_THROWS_AS(db.fetch_value<std::int64_t>(endless_rows), row_count_error);
  CHECK_THROWS_AS(db.fetch_value<int>("select 1, 2"), type_error);
  CHECK_THROWS_AS((db.fetch_one<int, std::string>("select 1, 'a', 3")), type_error);
  CHECK_THROWS_AS(db.fetch_value<int>("select 1/(2-i) from generate_series(1, 2) i"), server_error);
}

TEST_CASE("a script is all or nothing, and quoted names stay names", "[statements]") {
  connection db{direct_or_pooled()};
  const std::string name = "odd \"name\"; drop table x; --";
  const std::string table = quote_identifier(name);
  const std::string script =
      "create table " + table + " (a int); select 1; insert into " + table + " values (1), (2);";
  CHECK_THROWS_AS(db.execute_script(script + "select 1/0"), server_error);
  CHECK_THROWS_AS(db.execute_script(script + "copy " + table + " from stdin"), usage_error);
  CHECK(db.execute_script(script).rows == 2);
  CHECK(db.fetch_value<int>({"select count(*) from pg_class where relname = $1", name}) == 1);
  CHECK_THROWS_AS(db.execute_script("select 1; copy " + table + " to stdout"), usage_error);
  db.execute("drop table " + table);
  CHECK_THROWS_AS(db.execute_script({"select $1", 1}), usage_error);
  CHECK_THROWS_AS(quote_identifier(std::string{"a\0b", 3}), usage_error);
}

TEST_CASE("a pipeline far larger than the sockets' buffers does not deadlock", "[statements]") {
  connection db{shared_server().conninfo(EVERY_ROUTE)};
  const std::vector<std::tuple<int, std::string>> sets(4000, {1, std::string(5000, 'x')});
  const query echo{"select $1::int, $2::text"};
  CHECK(db.execute_many(echo, sets).rows == 4000);
  CHECK(db.execute_many(db.prepare(echo)(), sets).rows == 4000);
  CHECK(db.execute_many(echo, std::vector<int>{}).rows == 0);
}

TEST_CASE("a pipeline takes effect wholly or not at all", "[statements]") {
  connection db{direct_or_pooled()};
  db.execute_script("drop table if exists piped; create table piped (n int check (n <> 5000))");
  const query insert{"insert into piped values ($1)"};
  SECTION("a set fails, and an endless source is left") {
    const auto error =
        thrown_by<server_error>([&] { db.execute_many(insert, counter{[](int) {}}); });
    CHECK(error.fields().context == "parameter set 5000");
  }
  SECTION("a set cannot be sent") {
    const std::vector<std::uint64_t> sets{1, 2, UINT64_MAX};
    CHECK(mentions(thrown_by<value_error>([&] { db.execute_many(insert, sets); }),
                   "parameter set 3: cannot send parameter $1"));
  }
  SECTION("the source throws") {
    const counter source{[](int number) {
      if (number == 4000) throw std::domain_error{"source"};
    }};
    CHECK_THROWS_AS(db.execute_many(insert, source), std::domain_error);
  }
  SECTION("it times out") {
    const query slow{"insert into piped select $1 from pg_sleep(0.1)"};
    CHECK_THROWS_AS(db.execute_many(slow.with_timeout(30ms), counter{[](int) {}}), timeout_error);
  }
  CHECK(db.execute_many(insert, std::vector<std::optional<int>>{1, std::nullopt}).rows == 2);
  CHECK(db.fetch_value<std::string>("select array(table piped)") == "{1,NULL}");
}

TEST_CASE("notifications arrive in order, during queries and while waiting", "[statements]") {
  connection db{shared_server().conninfo(EVERY_ROUTE)};
  connection sender{shared_server().conninfo()};
  db.execute("listen " + quote_identifier("Jobs"));
  CHECK_FALSE(db.wait_for_notification(0ms));
  CHECK_FALSE(db.wait_for_notification(10ms));

  db.execute("select pg_notify('Jobs', 'own')");
  std::jthread later{[&] {
    std::this_thread::sleep_for(20ms);
    sender.execute("select pg_notify('Jobs', 'other')");
  }};
  CHECK(db.wait_for_notification(0ms).value().payload == "own");
  const notification received = db.wait_for_notification(60s).value();
  later.join();
  CHECK(received.channel + received.payload == "Jobsother");
  CHECK(received.sender == sender.fetch_value<int>("select pg_backend_pid()"));

  later = std::jthread{[&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(5ms)) db.cancel();
  }};
  CHECK_THROWS_AS(db.wait_for_notification(60s), cancelled_error);
  later = {};
  CHECK(db.fetch_value<int>("select 1") == 1);
}

}  // namespace
}  // namespace pgflume::test
