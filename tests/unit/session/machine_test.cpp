#include <string>

#include <pgflume/connection.hpp>

#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/proxy.hpp"
#include "unit/session/replay.hpp"

namespace pgflume::test {
namespace {

using session::stop_reason;

TEST_CASE("a real exchange gives the same rows with its input split at every byte") {
  proxy recorder{shared_server()};
  connection db{recorder.conninfo()};
  db.execute(
      "create function pg_temp.chatty(i int) returns text language plpgsql as $$ begin "
      "if i = 3 then raise notice 'three'; end if; "
      "return set_config('application_name', 'row ' || i, false); end $$");
  recorder.take_recording();
  std::vector<fields> expected;
  const std::string sql =
      "select pg_temp.chatty(i), t.* from edge.texts t, generate_series(1, 3) i";
  const query statement{GENERATE_COPY(as<std::string>{}, sql, sql + ";")};  // Both protocols.
  for (const row_view row : db.fetch(statement)) expected.push_back(fields_of(row));
  const std::string bytes = recorder.take_recording();
  REQUIRE(expected.size() == 18);

  for (std::size_t split = 0; split < bytes.size(); ++split) {
    replay run{bytes.size(), statement};
    REQUIRE_FALSE(run.feed(std::string_view{bytes}.substr(0, split)));
    REQUIRE(run.feed(std::string_view{bytes}.substr(split)));
    REQUIRE(run.rows == expected);
    REQUIRE(run.notices == 6);
  }
  replay trickle{bytes.size(), statement};
  for (const char& byte : bytes) trickle.feed({&byte, 1});
  CHECK(trickle.rows == expected);
  CHECK(trickle.protocol.outcome().conclude().rows == 18);
  CHECK(trickle.protocol.reported().get("APPLICATION_NAME") == "row 3");
}

TEST_CASE("impossible messages are protocol errors, after the rows before them") {
  const std::string one_field = big_endian<std::int16_t>(1);
  const std::string fault = GENERATE_COPY(
      std::string{"D\0\0\0\3", 5}, "D" + big_endian(-1), "D" + big_endian(0x7fffffff),
      "Z" + big_endian(100000), message('D'), message('D', one_field), data_row({"a", "b"}),
      data_row({}), message('D', one_field + big_endian(-2)),
      message('D', one_field + big_endian(2) + "a"), message('D', one_field + big_endian(1) + "ab"),
      message('D', one_field + big_endian(0x7fffffff)), message('?'), message('1'),
      row_description(1), message('Z', "I"), message('C', "no terminator"), message('E', "Mopen"),
      message('S', "name"), result_tail("?"), message('d', "x"));
  const auto rows_before = GENERATE(std::size_t{0}, std::size_t{1}, std::size_t{6});
  std::string good;
  for (std::size_t row = 0; row < rows_before; ++row) good += data_row({"ok"});

  replay run;
  CHECK_THROWS_AS(run.feed(result_head(1) + good + fault + good + result_tail()), protocol_error);
  CHECK(run.rows.size() == rows_before);
}

TEST_CASE("a message over the limit is refused by its header, and one at the limit is not") {
  const std::string row = data_row({std::string(500, 'x')});
  CHECK(replay{row.size()}.feed(result_head(1) + row + result_tail()));
  const auto sent = GENERATE_COPY(std::size_t{5}, row.size());
  const auto error = thrown_by<protocol_error>(
      [&] { replay{row.size() - 1}.feed(result_head(1) + row.substr(0, sent)); });
  CHECK(mentions(error, "max_message_size is 510"));
}

TEST_CASE("a cancel that the server outruns is still reported") {
  replay run;
  run.feed(result_head(1) + data_row({"seen"}));
  run.protocol.stop(stop_reason::cancelled);

  SECTION("outside a transaction the statement stands") {
    REQUIRE(run.feed(data_row({"dropped"}) + result_tail()));
    const auto error = thrown_by<cancelled_error>([&] { run.protocol.outcome().conclude(); });
    CHECK(error.outcome() == statement_outcome::completed);
  }
  SECTION("inside one the client fails the transaction") {
    REQUIRE_FALSE(run.feed(data_row({"dropped"}) + result_tail("T")));
    REQUIRE(run.feed(report('E', "ERROR", "34000") + message('Z', "E")));
    const auto error = thrown_by<cancelled_error>([&] { run.protocol.outcome().conclude(); });
    CHECK(error.outcome() == statement_outcome::aborted);
  }
  CHECK(run.rows == std::vector<fields>{{"seen"}});
}

}  // namespace
}  // namespace pgflume::test
