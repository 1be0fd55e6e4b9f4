#include <functional>
#include <string>
#include <vector>

#include <pgflume/export.hpp>

#include "integration/client/modes.hpp"
#include "integration/typed/routes.hpp"
#include "support/errors.hpp"

namespace pgflume::test {
namespace {

struct watched_sink final : byte_sink {
  void write(std::string_view bytes) override {
    text += bytes;
    if (on_write) on_write();
  }
  std::string text;
  std::function<void()> on_write;
};

std::string counted_export(connection& db, const query& statement,
                           const export_options& options = {}) {
  watched_sink sink;
  const job_stats done = export_query(db, statement, sink, options);
  CHECK(done.bytes == sink.text.size());
  return sink.text;
}

TEST_CASE("every wire mode takes a query as people end it, and leaves nothing behind", "[export]") {
  connection db{direct_or_pooled()};
  const export_options options{
      .wire = GENERATE(wire_mode::automatic, wire_mode::text, wire_mode::copy)};
  const char* timeout = "show idle_in_transaction_session_timeout";
  const auto before = db.fetch_value<std::string>(timeout);
  for (const char* sql :
       {"select 1, ';'", "select 1, ';';", "select 1, ';' -- note", "values (1, ';'); -- note"}) {
    CHECK(counted_export(db, sql, options) == "1\t;\n");
  }
  CHECK(db.state() == connection_state::idle);
  CHECK(db.fetch_value<std::string>(timeout) == before);
}

TEST_CASE("the server's COPY passes through untouched, or is refused by name", "[export]") {
  connection db{shared_server().conninfo()};
  const export_options copy{.output = {file_format::binary}, .wire = wire_mode::copy};
  for (const std::string sql :
       {"table edge.texts", "select 1 where false", "select from edge.ints"}) {
    CHECK(counted_export(db, sql, copy) ==
          shared_server().psql("copy (" + sql + ") to stdout binary"));
  }
  const auto refusal = [&](const query& statement, const export_options& options) {
    return thrown_by<usage_error>([&] { counted_export(db, statement, options); });
  };
  CHECK(mentions(refusal({"select $1", 1}, copy), "parameters"));
  CHECK(mentions(refusal("show all", copy), "anything but SELECT"));
  CHECK(mentions(refusal("select 1", {{file_format::jsonl}, wire_mode::copy}), "JSON Lines"));
}

TEST_CASE("a type with no binary form goes into a binary file as text", "[export]") {
  connection db{shared_server().conninfo()};
  std::vector<std::string> warnings;
  job_monitor monitor{[&](std::string_view warning) { warnings.emplace_back(warning); }};
  const std::string file =
      counted_export(db, "select 1, array[makeaclitem(0, 10, 'SELECT', false)] as acl",
                     {.output = {file_format::binary}, .monitor = &monitor});
  CHECK(file.ends_with("{=r/postgres}\377\377"));
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].find("aclitem[]") != std::string::npos);
  CHECK(monitor.stats().rows == 1);
}

TEST_CASE("a query that changes how a rendered column prints needs the text wire", "[export]") {
  connection db{shared_server().conninfo()};
  const std::string sql =
      "select timestamptz '2024-01-01 00:00+00', set_config('timezone', 'Etc/GMT-' || i, true) "
      "from generate_series(1, 2) i";
  CHECK(mentions(thrown_by<error>([&] { counted_export(db, sql); }), "`wire = text`"));
  CHECK(counted_export(db, sql, {.wire = wire_mode::text}) == shared_server().copy_out(sql));
}

TEST_CASE("a failing sink or a cancel stops an export promptly", "[export]") {
  connection db{shared_server().conninfo()};
  job_monitor monitor;
  const export_options options{
      .wire = GENERATE(wire_mode::automatic, wire_mode::text, wire_mode::copy),
      .monitor = &monitor};
  watched_sink sink;
  sink.on_write = [] { throw std::domain_error{"full"}; };
  CHECK_THROWS_AS(export_query(db, endless_rows, sink, options), std::domain_error);
  sink.on_write = [&] { monitor.cancel(); };
  CHECK_THROWS_AS(export_query(db, endless_rows, sink, options), cancelled_error);
  CHECK(db.state() == connection_state::idle);
}

TEST_CASE("an export joins the caller's transaction, or imports a snapshot", "[export]") {
  connection holder{shared_server().conninfo()};
  connection db{shared_server().conninfo()};
  db.execute_script("drop table if exists moments; create table moments as select 1 as n");
  transaction held{holder, {isolation_level::repeatable_read}};
  const export_options as_of{.snapshot =
                                 holder.fetch_value<std::string>("select pg_export_snapshot()")};
  db.execute("update moments set n = 2");
  CHECK(counted_export(db, "table moments", as_of) == "1\n");
  CHECK(counted_export(holder, "table moments") == "1\n");
  held.commit();
  CHECK(mentions(thrown_by<usage_error>([&] { counted_export(db, "table moments", as_of); }),
                 "must stay open"));
  CHECK_THROWS_AS(counted_export(db, "table moments", {.snapshot = "'; select 1; --"}),
                  usage_error);
}

TEST_CASE("a procedure that commits can be exported", "[export]") {
  connection db{shared_server().conninfo()};
  db.execute("create procedure pg_temp.p(inout n int) language plpgsql as 'begin commit; end'");
  CHECK(counted_export(db, "call pg_temp.p(7)") == "7\n");
}

}  // namespace
}  // namespace pgflume::test
