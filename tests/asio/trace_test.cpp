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

TEST_CASE("parameters reach an event or an error only if that is asked for", "[trace]") {
  const bool shows = GENERATE(false, true);
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo(),
                              {.shows_parameters = shows});
  std::string line;
  db->on_query([&](const query_event& event) { line = line_of(event); });
  const query failing{"table absent",
                      "secret",
                      7,
                      nullptr,
                      std::vector<std::vector<std::optional<double>>>{{1.5, {}}},
                      std::chrono::sys_days{},
                      std::string(100'000, 'x')};
  const auto failure = thrown_by<server_error>([&] { db->execute(failing); });
  CHECK(failure.statement() == "table absent");
  CHECK_FALSE(mentions(failure, "secret"));
  CHECK(failure.parameters().size() == (shows ? 6 : 0));
  CHECK(line ==
        (shows ? "table absent|0|0|secret|7|none|{{1.5,NULL}}|1970-01-01|(100000 bytes)|failed"
               : "table absent|0|0|failed"));
}

}  // namespace
}  // namespace pgflume::test
