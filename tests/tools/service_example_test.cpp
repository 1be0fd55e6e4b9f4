#include <chrono>
#include <filesystem>
#include <map>
#include <sstream>
#include <string>
#include <thread>

#include <pgflume/pgflume.hpp>

#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

TEST_CASE("with its backends killed, the service counts a transfer once or doubts it",
          "[examples]") {
  constexpr int transfers = 600;
  const std::string conninfo =
      shared_server().conninfo() + " options='-csearch_path=bank -cdeadlock_timeout=10'";
  connection db{conninfo};
  // The trigger makes commits last, so that some are hit.
  db.execute_script(R"(
      create schema bank;
      create table account as select i as id, 0::bigint as balance from generate_series(0, 9) i;
      create table transfer (id int, source int, target int, amount bigint);
      create function linger() returns trigger language plpgsql
        as $$ begin perform pg_sleep(0.003); return null; end $$;
      create constraint trigger linger after insert on transfer initially deferred
        for each row execute function linger())");

  process service{{std::filesystem::path{PGFLUME_EXAMPLES} / "bank_service", conninfo,
                   std::to_string(transfers)}};
  while (service.running()) {
    db.execute(
        "select pg_terminate_backend(pid) from (select pid from pg_stat_activity"
        " where application_name = 'bank' order by random() limit 1) as victim");
    std::this_thread::sleep_for(std::chrono::milliseconds{25});
  }
  const process_result served = service.wait();
  REQUIRE(served.status == 0);

  std::map<int, int> stored;
  for (const int id : db.fetch<int>("select id from transfer")) ++stored[id];
  std::map<std::string, int> outcomes;
  std::istringstream lines{served.out};
  int id = 0;
  for (std::string outcome; lines >> id && std::getline(lines, outcome); ++outcomes[outcome]) {
    const int times = stored[id];
    if (outcome == " done" ? times != 1 : times > (outcome == " in doubt" ? 1 : 0)) {
      FAIL_CHECK(id << outcome << ", and is stored " << times << " times");
    }
  }
  CHECK(stored.size() == transfers);
  CHECK(outcomes[" done"] > 0);
  CHECK(outcomes[" in doubt"] > 0);
  CHECK(
      db.fetch_value<bool>("select bool_and(balance = (select coalesce(sum(amount * ((target = "
                           "a.id)::int - (source = a.id)::int)), 0)"
                           " from transfer)) from account a"));
  db.execute("drop schema bank cascade");
}

}  // namespace
}  // namespace pgflume::test
