#include <chrono>
#include <stdexcept>

#include "asio/drivers.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

std::string line_of(const query_event& event) {
  std::string line =
      std::string{event.sql} + '|' + std::to_string(event.rows) + '|' + std::to_string(event.bytes);
  for (const std::optional<std::string>& value : event.parameters)
    line += '|' + value.value_or("none");
  return event.error != nullptr ? line + "|failed" : line;
}

TEST_CASE("on_query is told of each statement", "[trace]") {
  using namespace std::chrono_literals;
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo(),
                              {.statement_cache_size = GENERATE(0U, 4U)});
  std::vector<std::string> lines;
  std::chrono::nanoseconds last{};
  db->on_query([&](const query_event& event) {
    lines.push_back(line_of(event));
    last = event.elapsed;
    throw std::runtime_error{"a fault of the handler's"};
  });
  db->text({"select $1::numeric", 0.1 + 0.2});
  CHECK_THROWS_AS(db->pipeline({"values (1), (2)", "select 1 / 0", "select 3"}), server_error);
  db->pipeline({"select"});
  db->fetch_script("select; select");
  db->begin().keep();
  db->execute("do $$ begin perform pg_sleep(0.02); end $$");
  CHECK(last >= 20ms);
  db->on_query({});
  db->text("select 1");
  CHECK(lines == std::vector<std::string>{"select $1::numeric|1|30", "values (1), (2)|2|24",
                                          "select 1 / 0|0|0|failed", "select|1|7",
                                          "select; select|2|14", "begin|0|0", "commit|0|0",
                                          "do $$ begin perform pg_sleep(0.02); end $$|0|0"});
}

TEST_CASE("each start is paired with an end, which gets its context", "[trace]") {
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo());
  std::string log;
  int spans = 0;
  db->on_query_start([&](query_start_event& start) {
    const auto* const request = std::any_cast<std::string>(&start.context);
    log.append(request != nullptr ? *request : "-").append(":").append(start.sql) += " {";
    start.context = ++spans;
  });
  db->on_query([&](const query_event& end) {
    log += std::to_string(std::any_cast<int>(end.context)) + (end.error != nullptr ? "!} " : "} ");
  });
  db->text(query{"select 1"}.with_context(std::string{"a"}));
  CHECK_THROWS_AS(db->execute({"select 1", 2}), usage_error);
  const query failing = query{"select 1 / 0"}.with_context(std::string{"b"});
  CHECK_THROWS_AS(db->pipeline({"select", failing, "select 3"}), server_error);
  CHECK(log == "a:select 1 {1} -:select {2} b:select 1 / 0 {3!} ");
}

TEST_CASE("parameters reach an event or an error only if that is asked for", "[trace]") {
  const bool shows = GENERATE(false, true);
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo(),
                              {.shows_parameters = shows});
  std::string line;
  db->on_query([&](const query_event& event) { line = line_of(event); });
  const query failing{"table absent limit f($1, $2, $3, $4, $5, $6)",
                      "secret",
                      7,
                      nullptr,
                      std::vector<std::vector<std::optional<double>>>{{1.5, {}}},
                      std::chrono::sys_days{},
                      std::string(100'000, 'x')};
  const auto failure = thrown_by<server_error>([&] { db->execute(failing); });
  CHECK(failure.statement() == failing.sql());
  CHECK_FALSE(mentions(failure, "secret"));
  CHECK(failure.parameters().size() == (shows ? 6 : 0));
  CHECK(line ==
        failing.sql() + (shows ? "|0|0|secret|7|none|{{1.5,NULL}}|1970-01-01|(100000 bytes)|failed"
                               : "|0|0|failed"));
}

}  // namespace
}  // namespace pgflume::test
