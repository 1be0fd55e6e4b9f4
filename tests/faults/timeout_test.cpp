// --timeout of rowdump and rowload, wherever the run is stuck.
#include <sys/stat.h>

#include <csignal>
#include <list>
#include <optional>

#include <pgflume/transaction.hpp>

#include "faults/fixture.hpp"
#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/proxy.hpp"

namespace pgflume::test {
namespace {

using command = std::vector<std::string>;

command with(command line, const command& more) {
  line.insert(line.end(), more.begin(), more.end());
  return line;
}

void check_timed_out(const process_result& ended) {
  CAPTURE(ended.err);
  CHECK(ended.status == 1);
  CHECK(says(ended, "--timeout"));
}

/// A program on a link that stalls after so many of the server's bytes.
struct stalled_run {
  template <class Command>
  stalled_run(std::size_t at, route way, Command make) : point(at) {
    link->replace_after(point, "");
    running.emplace(with(make(link->conninfo(way), point), {"--timeout", "2"}));
  }

  std::size_t point;
  std::optional<proxy> link{shared_server()};
  std::optional<process> running;
};

/// Each run waits seconds for the server to answer its cancel, so they run side by side.
template <class Command, class Check>
void stall_anywhere(Command make, Check check) {
  constexpr std::size_t places = 12;
  std::list<stalled_run> runs;
  for (const route way : {route::tcp, route::tls}) {
    proxy link{shared_server()};
    REQUIRE(run(make(link.conninfo(way), SIZE_MAX)).status == 0);
    const std::size_t total = link.passed(sender::server);
    for (std::size_t at = 0; at < places; ++at) {
      // The last place is within the answer to the commit. No two runs have the same number.
      const std::size_t point = (total - 8) * at / (places - 1);
      runs.emplace_back(point / 2 * 2 + (way == route::tls ? 1 : 0), way, make);
    }
  }
  std::size_t failures = 0;
  for (stalled_run& each : runs) {
    const process_result ended = each.running->wait();
    each.link.reset();
    CAPTURE(each.point, ended.status, ended.err);
    if (ended.status != 0) check_timed_out(ended);
    failures += ended.status != 0 ? 1 : 0;
    check(ended, each.point);
  }
  // A load that has committed succeeds, even if it then cannot check its sequences.
  CHECK(failures > places);
}

TEST_CASE_METHOD(fault_fixture, "a dump times out wherever its link stalls", "[timeout]") {
  observer().execute("insert into loaded select i, 'bolt' from generate_series(1, 30) i");
  const std::string whole = shared_server().copy_out("table loaded");
  const temp_directory files;
  stall_anywhere(
      [&](const std::string& conninfo, std::size_t point) {
        return command{
            PGFLUME_ROWDUMP, "-d", conninfo, "-t", "loaded", "-o", files / std::to_string(point)};
      },
      [&](const process_result& ended, std::size_t point) {
        const std::filesystem::path file = files / std::to_string(point);
        CHECK((ended.status == 0 ? read_file(file) == whole : !std::filesystem::exists(file)));
      });
}

TEST_CASE_METHOD(fault_fixture, "a load times out wherever its link stalls", "[timeout]") {
  const temp_directory files;
  stall_anywhere(
      [&](const std::string& conninfo, std::size_t point) {
        const std::string name = std::to_string(point);
        write_file(files / name, "1," + name + "\n2," + name + '\n');
        return command{PGFLUME_ROWLOAD, "-d", conninfo, "-t", "loaded", "-Fcsv", files / name};
      },
      [&](const process_result& ended, std::size_t point) {
        const auto rows = observer().fetch_value<std::int64_t>(
            {"select count(*) from loaded where name = $1", std::to_string(point)});
        CHECK((rows == 0 || rows == 2));
        if (!says(ended, "may or may not")) CHECK((rows == 2) == (ended.status == 0));
      });
}

TEST_CASE_METHOD(fault_fixture, "a load that times out between statements is not in doubt",
                 "[timeout]") {
  {
    proxy link{shared_server()};
    const std::filesystem::path silent = output();
    REQUIRE(::mkfifo(silent.c_str(), 0600) == 0);
    process loading{
        {PGFLUME_ROWLOAD, "-d", link.conninfo(), "-t", "loaded", "-j3", "--timeout=60", silent}};
    REQUIRE(eventually([&] { return sessions("rowload", "idle in transaction savepoint%") == 3; }));
    link.stall();
    loading.signal(SIGALRM);  // The limit's own signal, so that it comes at this very point.
    const process_result ended = loading.wait();
    check_timed_out(ended);
    CHECK(says(ended, "nothing was loaded"));
  }
  CHECK(take_loaded() == 0);
}

TEST_CASE_METHOD(fault_fixture, "a timeout stops the server's work too", "[timeout]") {
  write_input(2);
  const std::string conninfo = shared_server().conninfo() + " application_name=impatient";
  transaction locking{observer()};
  observer().execute("lock table loaded");
  check_timed_out(run(with(rowdump(conninfo, "table loaded"), {"--timeout", "0.3s"})));
  check_timed_out(run(with(rowload(conninfo), {"--timeout", "0.005m"})));
  CHECK(eventually([] {
    return shared_server()
        .psql("select from pg_stat_activity where application_name = 'impatient'")
        .empty();
  }));
  locking.rollback();
  CHECK(has_no_output());
  CHECK(take_loaded() == 0);
  CHECK(run(with(rowload(conninfo), {"--timeout", "1h"})).status == 0);
  CHECK(take_loaded() == 2);
}

TEST_CASE_METHOD(fault_fixture, "a timeout ends a wait for a pipe", "[timeout]") {
  REQUIRE(::mkfifo(output().c_str(), 0600) == 0);
  const command dump{PGFLUME_ROWDUMP, "-d", shared_server().conninfo(), "--timeout=0.3"};
  check_timed_out(run(with(dump, {"-c", "select 1", "-o", output()})));
  check_timed_out(run(with(dump, {"--query-file", output()})));
  // The shell opens the pipe both ways, and never reads it.
  check_timed_out(run(with({"sh", "-c", "\"$@\" 1<>\"$0\"", output()},
                           with(dump, {"-c", "select generate_series(1, 100000000)"}))));
}

}  // namespace
}  // namespace pgflume::test
