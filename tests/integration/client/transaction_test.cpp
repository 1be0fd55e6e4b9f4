#include <optional>

#include "integration/client/modes.hpp"
#include "integration/typed/routes.hpp"
#include "support/errors.hpp"
#include "support/proxy.hpp"

namespace pgflume::test {
namespace {

struct ledger {
  explicit ledger(const std::string& conninfo) : db(conninfo) {
    db.execute_script(
        "drop table if exists ledger; create table ledger (n int unique deferrable initially "
        "deferred)");
  }
  void add(int number) { db.execute({"insert into ledger values ($1)", number}); }
  std::string contents() {
    return db.fetch_value<std::string>("select array(table ledger order by n)");
  }

  connection db;
};

TEST_CASE("a transaction rolls back unless it is committed", "[statements]") {
  ledger book{direct_or_pooled()};
  {
    const transaction dropped{book.db};
    book.add(1);
    CHECK_THROWS_AS(transaction{book.db}, usage_error);
  }
  transaction first{book.db};
  transaction kept = std::move(first);
  book.add(2);
  kept.commit();
  CHECK(book.contents() == "{2}");
  CHECK_THROWS_AS(kept.commit(), usage_error);
}

TEST_CASE("a transaction has its isolation level and access mode, and only it", "[statements]") {
  ledger book{direct_or_pooled()};
  const auto [level, name] =
      GENERATE(std::pair{isolation_level::read_committed, "read committed"},
               std::pair{isolation_level::repeatable_read, "repeatable read"},
               std::pair{isolation_level::serializable, "serializable"});
  transaction reading{book.db, {level, access_mode::read_only}};
  CHECK(book.db.fetch_value<std::string>("show transaction_isolation") == name);
  CHECK(thrown_by<server_error>([&] { book.add(1); }).fields().sqlstate == "25006");
  reading.rollback();
  CHECK_NOTHROW(book.add(1));
}

TEST_CASE("a transaction takes a snapshot that another one holds", "[statements]") {
  ledger book{direct_or_pooled()};
  book.add(1);
  connection holder{shared_server().conninfo()};
  transaction holding{holder, {.isolation = isolation_level::repeatable_read}};
  const auto id = holder.fetch_value<std::string>("select pg_export_snapshot()");
  book.add(2);
  {
    const transaction then{book.db, {.snapshot = id}};
    CHECK(book.contents() == "{1}");
    CHECK(book.db.fetch_value<std::string>("show transaction_isolation") == "repeatable read");
  }
  holding.commit();

  for (const std::string& refused : {id, std::string{"'; delete from ledger; --"}}) {
    CHECK_THROWS_AS((transaction{book.db, {.snapshot = refused}}), server_error);
    CHECK(book.db.state() == connection_state::idle);
  }
  CHECK(book.contents() == "{1,2}");
}

TEST_CASE("a commit that did not happen is an error", "[statements]") {
  ledger book{direct_or_pooled()};
  transaction work{book.db};
  book.add(1);
  SECTION("after an ignored error") {
    CHECK_THROWS_AS(book.db.execute("select 1/0"), server_error);
    CHECK_THROWS_AS(work.commit(), rolled_back_error);
  }
  SECTION("for a deferred constraint") {
    book.add(1);
    CHECK_THROWS_AS(work.commit(), server_error);
  }
  SECTION("after it has ended and another has begun") {
    work.rollback();
    const transaction later{book.db};
    CHECK_THROWS_AS(work.commit(), usage_error);
    work.rollback();
    CHECK(book.db.state() == connection_state::in_transaction);
  }
  CHECK(book.db.state() == connection_state::idle);
  CHECK(book.contents() == "{}");
}

TEST_CASE("a commit whose answer is lost says that its outcome is unknown", "[statements]") {
  proxy link{shared_server()};
  ledger book{link.conninfo()};
  transaction work{book.db};
  book.add(1);
  SECTION("lost during the commit") {
    link.cut_after(0);
    CHECK_THROWS_AS(work.commit(), commit_unknown_error);
    CHECK_THROWS_AS(work.commit(), commit_unknown_error);
    CHECK(shared_server().psql("table ledger") == "1\n");
  }
  SECTION("lost after a commit that was never sent") {
    const auto open = book.db.stream(endless_rows);
    CHECK_THROWS_AS(work.commit(), usage_error);
    book.db.close();
    CHECK(mentions(thrown_by<connection_error>([&] { work.commit(); }), "rolled back"));
  }
  SECTION("lost before it") {
    book.db.close();
    CHECK(mentions(thrown_by<connection_error>([&] { work.commit(); }), "rolled back"));
  }
}

TEST_CASE("savepoints undo their own work and recover from errors", "[statements]") {
  ledger book{direct_or_pooled()};
  transaction work{book.db};
  book.add(1);
  {
    savepoint failed{work};
    book.add(2);
    CHECK_THROWS_AS(book.db.execute("select 1/0"), server_error);
    CHECK_THROWS_AS(failed.release(), server_error);
  }
  savepoint outer{work};
  book.add(3);
  savepoint inner{work};
  book.add(4);
  outer.release();
  CHECK_THROWS_AS(inner.release(), usage_error);
  inner.rollback();
  const savepoint outliving{work};
  work.commit();
  CHECK(book.contents() == "{1,3,4}");
}

TEST_CASE("a guard that cannot roll back closes the connection", "[statements]") {
  ledger book{shared_server().conninfo()};
  std::optional<transaction> work{std::in_place, book.db};
  book.add(1);
  auto open = book.db.stream("table ledger");
  work.reset();
  CHECK_FALSE(book.db.is_open());
  CHECK(shared_server().psql("table ledger").empty());
}

}  // namespace
}  // namespace pgflume::test
