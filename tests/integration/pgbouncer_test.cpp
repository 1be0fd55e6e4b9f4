#include "support/pgbouncer.hpp"

#include <chrono>
#include <string>
#include <thread>

#include <pgflume/pgflume.hpp>

#include "support/catch.hpp"
#include "support/eventually.hpp"

namespace pgflume::test {
namespace {

constexpr auto endless_rows = "select generate_series(1, 100000000000)";

// With a pool of one, every client shares one backend and sees whatever another left in it.
struct pooled_fixture {
  std::string backend_state() const {
    return postgres.psql(
        "select name, setting from pg_settings order by name;"
        "select statement from pg_prepared_statements;"
        "select statement from pg_cursors;",
        pooler.conninfo());
  }

  void check_clean() {
    CHECK(db.state() == connection_state::idle);
    CHECK(value_of("select 'next'") == "next");
    CHECK(backend_state() == state_before);
  }

  std::string value_of(const query& statement) {
    const result answer = db.fetch(statement);
    return std::string{answer[0][0].bytes()};
  }

  const server& postgres = shared_server();
  const pgbouncer pooler{postgres, 1};
  const std::string state_before = backend_state();
  connection db{pooler.conninfo()};
};

}  // namespace

TEST_CASE_METHOD(pooled_fixture, "a setting left behind PgBouncer would be seen", "[pgbouncer]") {
  db.execute("set extra_float_digits = 0");
  CHECK(backend_state() != state_before);
}

TEST_CASE_METHOD(pooled_fixture, "clients of PgBouncer each get their own rows", "[pgbouncer]") {
  connection other{pooler.conninfo()};
  CHECK(db.describe("select 1, 2").value().size() == 2);
  CHECK(other.execute("select generate_series(1, 100000)").rows == 100000);
  CHECK(value_of({"select $1::text", "mine"}) == "mine");

  const std::string sql = "select i::text from generate_series(1, 50000) i";
  std::string lines;
  other.for_each(sql, [&](row_view view) { lines.append(view[0].bytes()).push_back('\n'); });
  CHECK(lines == postgres.copy_out(sql));

  CHECK_THROWS_AS(db.execute("select 1/0"), server_error);
  check_clean();
}

TEST_CASE_METHOD(pooled_fixture, "leaving early works through PgBouncer", "[pgbouncer]") {
  for (int round = 0; round < 10; ++round) {
    auto rows = db.stream(endless_rows);
    CHECK((*rows.begin())[0].bytes() == "1");
    CHECK(rows.close().outcome == statement_outcome::aborted);
  }
  check_clean();
}

TEST_CASE_METHOD(pooled_fixture, "cancel works through PgBouncer", "[pgbouncer]") {
  {
    const std::jthread canceller{[&] {
      eventually([&] {
        return postgres.psql(
                   "select count(*) from pg_stat_activity where wait_event = 'PgSleep' "
                   "and query = 'select pg_sleep(61)'") == "1\n";
      });
      db.cancel();
    }};
    CHECK_THROWS_AS(db.execute("select pg_sleep(61)"), cancelled_error);
  }
  check_clean();
}

TEST_CASE_METHOD(pooled_fixture, "a timeout works through PgBouncer", "[pgbouncer]") {
  const query slow = query{"select pg_sleep(60)"}.with_timeout(std::chrono::milliseconds{100});
  CHECK_THROWS_AS(db.execute(slow), timeout_error);
  check_clean();
}

}  // namespace pgflume::test
