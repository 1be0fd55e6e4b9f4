#include <vector>

#include "integration/client/modes.hpp"
#include "support/errors.hpp"
#include "support/eventually.hpp"
#include "support/proxy.hpp"

namespace pgflume::test {
namespace {

TEST_CASE("server errors carry all their fields") {
  connection db{shared_server().conninfo()};
  const auto error = thrown_by<server_error>([&] {
    db.execute(
        "do $$ begin raise 'm' using errcode = 'P0123', detail = 'd', hint = 'h', schema = 's', "
        "table = 't', column = 'c', datatype = 'y', constraint = 'k'; end $$");
  });
  const diagnostic& got = error.fields();
  CHECK(error.sqlstate() == "P0123");
  CHECK(got.severity + got.localized_severity == "ERRORERROR");
  CHECK(got.message + got.detail + got.hint + got.schema + got.table + got.column + got.data_type +
            got.constraint ==
        "mdhstcyk");
  CHECK(got.context.starts_with("PL/pgSQL function"));
  CHECK(got.source_file + ' ' + got.source_function == "pl_exec.c exec_stmt_raise");
  CHECK(got.source_line > 0);

  CHECK(thrown_by<server_error>([&] { db.execute("select nope"); }).fields().position == 8);
  const auto inner =
      thrown_by<server_error>([&] { db.execute("do $$ begin execute 'select nope'; end $$"); });
  CHECK(inner.fields().internal_query == "select nope");
  CHECK(inner.fields().internal_position == 8);
}

TEST_CASE("an error after rows is never a normal end") {
  connection db{shared_server().conninfo()};
  const mode way = EVERY_MODE;
  int rows = 0;
  const auto sqlstate_of = [&](const char* sql) {
    rows = 0;
    const auto read = [&] { read_all(db, way, sql, [&](row_view) { ++rows; }); };
    return thrown_by<server_error>(read).fields().sqlstate;
  };
  CHECK(sqlstate_of("select 1/(3-i) from generate_series(1,5) i") == "22012");
  CHECK(rows == (way == mode::fetch ? 0 : 2));

  db.execute("create temp table t (a int unique deferrable initially deferred)");
  CHECK(sqlstate_of("insert into t values (1), (1) returning a") == "23505");
  CHECK(db.state() == connection_state::idle);
}

TEST_CASE("a range keeps its error, and does not disturb the next query") {
  connection db{shared_server().conninfo()};
  batch_range failed = db.batches("select 1/(1-i) from generate_series(1,5) i");
  CHECK_THROWS_AS(failed.next(), server_error);
  batch_range later = db.batches("select 1");
  CHECK_THROWS_AS(failed.close(), server_error);
  CHECK(later.next().size() == 1);
}

TEST_CASE("what cannot run as a query is refused by name, and the connection stays usable") {
  connection db{shared_server().conninfo(EVERY_ROUTE)};
  db.execute("create temp table t as select generate_series(1, 100000) a");
  db.execute("create temp view v as select 1");
  const auto refusal = [&](const query& statement) {
    auto refused = thrown_by<error>([&] { db.fetch(statement); });
    CHECK(first_field(db, "select 'next'") == "next");
    return refused;
  };
  CHECK(mentions(refusal("copy t to stdout"), "COPY TO STDOUT"));
  CHECK(mentions(refusal("copy t from stdin"), "COPY FROM STDIN"));
  CHECK(mentions(refusal("/* /* */ */ Copy (delete from t returning *) TO STDOUT"), "not sent"));
  CHECK(first_field(db, "select count(*) from t") == "100000");
  CHECK(db.execute("copy (select 'to stdout') to '/dev/null'").rows == 1);
  // The client misreads this quote, so the server starts the COPY.
  db.execute("set standard_conforming_strings = off");
  CHECK(mentions(refusal("copy (select '\\'' from t) to stdout"), "rows were dropped"));
  CHECK(mentions(refusal("select 1; select 2"), "multiple commands"));
  CHECK(mentions(refusal(std::string{"select 1\0 + 1", 13}), "NUL byte at offset 8"));
  query too_many{"select 1"};
  for (int count = 0; count < 65536; ++count) too_many.bind("");
  CHECK(mentions(refusal(too_many), "65535"));
}

TEST_CASE("a second query on a busy connection is refused, and the first goes on") {
  connection db{shared_server().conninfo()};
  const summary done = db.for_each("select generate_series(1, 3)", [&](row_view) {
    CHECK(db.state() == connection_state::busy);
    CHECK(mentions(thrown_by<usage_error>([&] { db.execute("select 1"); }), "busy"));
  });
  CHECK(done.rows == 3);
}

TEST_CASE("notices reach the handler between intact rows") {
  connection db{shared_server().conninfo()};
  db.execute(
      "create function pg_temp.noisy(i int) returns int language plpgsql as $$ begin "
      "raise notice 'n%', i; perform set_config('timezone', 'Asia/Tokyo', false); return i; end "
      "$$");
  const query noisy{"select pg_temp.noisy(i) from generate_series(1, 3) i"};
  std::string seen;
  db.on_notice([&](const diagnostic& notice) { seen += notice.message; });
  db.for_each(noisy, [&](row_view row) { seen += row[0].bytes(); });
  CHECK(seen == "n11n22n33");
  CHECK(db.reported_setting("TimeZone") == "Asia/Tokyo");
  CHECK_FALSE(db.reported_setting("work_mem"));

  db.on_notice([](const diagnostic&) { throw std::domain_error{"from the handler"}; });
  CHECK_THROWS_AS(db.fetch(noisy), std::domain_error);
  CHECK(first_field(db, "select 'next'") == "next");
}

TEST_CASE("a killed backend is a connection error, mid-result or idle") {
  connection db{shared_server().conninfo(EVERY_ROUTE)};
  const std::string backend =
      " from pg_stat_activity where pid = " + first_field(db, "select pg_backend_pid()");
  const std::string kill = "select pg_terminate_backend(pid)" + backend;
  SECTION("mid-result") {
    const auto on_row = [&](row_view row) {
      if (row.index() == 0) shared_server().psql(kill);
    };
    CHECK_THROWS_AS(db.for_each(endless_rows, on_row), connection_error);
  }
  SECTION("idle") {
    shared_server().psql(kill);
    REQUIRE(eventually([&] { return shared_server().psql("select pid" + backend).empty(); }));
    const auto error = thrown_by<connection_error>([&] { db.execute("select 1"); });
    REQUIRE(error.fields() != nullptr);
    CHECK(error.fields()->sqlstate == "57P01");
  }
  CHECK(db.state() == connection_state::closed);
  CHECK_THROWS_AS(db.execute("select 1"), connection_error);
}

TEST_CASE("a connection cut short is an error, even just before the last byte") {
  proxy link{shared_server()};
  connection db{link.conninfo(GENERATE(route::tcp, route::tls))};
  link.take_recording();
  db.execute("select 1");
  link.cut_after(link.take_recording().size() - 1);
  CHECK_THROWS_AS(db.fetch("select 1"), connection_error);
  CHECK_FALSE(db.is_open());
}

TEST_CASE("a row over max_message_size closes the connection and names the limit") {
  connection db{shared_server().conninfo(), {.max_message_size = 1000}};
  const auto error = thrown_by<protocol_error>([&] { db.fetch("select repeat('x', 1000)"); });
  CHECK(mentions(error, "max_message_size is 1000"));
  CHECK_FALSE(db.is_open());
}

}  // namespace
}  // namespace pgflume::test
