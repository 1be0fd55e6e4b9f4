#include <optional>
#include <string>
#include <vector>

#include <pgflume/pgflume.hpp>

#include "support/catch.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

struct float_fixture {
  float_fixture() {
    db.execute_script(
        "drop schema if exists floats cascade; create schema floats; set search_path = floats;"
        "create domain amount as numeric; create domain wide as float8;"
        "create domain narrow as real; create domain ratio as narrow;"
        "create domain local as timestamp");
  }

  /// What each way of inserting stores, if they agree.
  template <class T>
  std::string stored(const std::string& type, const T& value) {
    db.execute_script("drop table if exists t; create table t (v " + type + ")");
    const std::string insert = "insert into t values ($1)";
    db.execute({insert, value});
    db.fetch({insert + " returning v", value});
    db.execute(db.prepare(insert)(value));
    db.execute_many(insert, std::vector<T>{value, value});
    db.execute_many(db.prepare(insert)(), std::vector<T>{value});
    auto load = db.copy_in<T>("t");
    load.write(value);
    load.finish();
    CHECK(db.fetch_value<int>("select count(*) from t") == 7);
    return db.fetch_value<std::string>("select string_agg(distinct v::text, ' or ') from t");
  }

  connection db{shared_server().conninfo()};
};

TEST_CASE_METHOD(float_fixture, "a float is the same numeric by every call", "[floats]") {
  std::optional<transaction> work;
  if (GENERATE(false, true)) work.emplace(db);
  for (const std::string type : {"numeric", "amount"}) {
    CHECK(stored(type, 0.1 + 0.2) == "0.30000000000000004");
    CHECK(stored(type, 4.99F) == "4.99");
    CHECK(stored(type, 100.0) == "100");
    CHECK(stored(type, 123456792.0F) == "123456790");
    CHECK(stored(type + "[]", std::vector<std::optional<float>>{4.99F, {}, 1.2345678F}) ==
          "{4.99,NULL,1.2345678}");
    CHECK(stored(type + "[]", std::vector<std::vector<double>>{{1.5}, {0.1 + 0.2}}) ==
          "{{1.5},{0.30000000000000004}}");
  }
  for (const std::string type : {"float8", "wide"}) {
    CHECK(stored(type, 4.99F) == "4.989999771118164");
    CHECK(stored(type + "[]", std::vector{4.99F}) == "{4.989999771118164}");
    CHECK(stored(type + "[]", std::vector{0.1 + 0.2}) == "{0.30000000000000004}");
  }
  CHECK(stored("text", 4.99F) == "4.99");
}

TEST_CASE_METHOD(float_fixture, "a float stays one where the SQL needs its type", "[floats]") {
  const double sum = 0.1 + 0.2;
  std::optional<transaction> work;
  if (GENERATE(false, true)) work.emplace(db);
  CHECK(db.fetch_value<double>({"select 1::numeric * $1", sum}) == sum);
  CHECK(db.fetch_value<double>({"select ($1 + $2)::float8", sum, sum}) == 2 * sum);
  CHECK(db.fetch_value<std::string>({"select $1::numeric", sum}) == "0.30000000000000004");
  CHECK(db.state() == (work ? connection_state::in_transaction : connection_state::idle));
  CHECK_THROWS_AS(db.execute({"insert into absent values ($1)", sum}), server_error);
  CHECK(db.state() == (work ? connection_state::failed_transaction : connection_state::idle));
}

TEST_CASE_METHOD(float_fixture, "a timeout before a float is sent stores nothing", "[floats]") {
  db.execute("create table t (v numeric)");
  const query insert{"insert into t values ($1)", 0.1 + 0.2};
  CHECK_THROWS_AS(db.execute(insert.with_timeout({})), timeout_error);
  CHECK(db.fetch_value<int>("select count(*) from t") == 0);
}

TEST_CASE_METHOD(float_fixture, "a domain is checked as its base type is", "[floats]") {
  db.execute("create table t (ratios ratio[], at local)");
  CHECK_THROWS_AS(db.copy_in<std::vector<double>>("t", {"ratios"}), type_error);
  const prepared_statement insert = db.prepare("insert into t (at) values ($1)");
  CHECK_THROWS_AS(insert(std::chrono::sys_seconds{}), type_error);
  CHECK(stored("ratio[]", std::vector{4.99F}) == "{4.99}");
}

}  // namespace
}  // namespace pgflume::test
