// rowdump and rowload under cuts, stalls and failed allocations.
#include <csignal>
#include <functional>
#include <memory>

#include "faults/fixture.hpp"
#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/proxy.hpp"

namespace pgflume::test {
namespace {

struct program_fixture : fault_fixture {
  void choose(bool dumping, std::int64_t count) {
    dumps = dumping;
    rows = count;
    sql = "select i, 'bolt' from generate_series(1, " + std::to_string(rows) + ") i";
    whole = shared_server().copy_out(sql);
    write_input(rows);
  }

  std::vector<std::string> command(const std::string& conninfo) const {
    return dumps ? rowdump(conninfo, sql) : rowload(conninfo);
  }

  /// The status and the message tell the truth about the file or the table. Then clears both.
  void check_all_or_nothing(const process_result& ended) {
    CAPTURE(dumps, ended.status, ended.err);
    REQUIRE(ended.status <= 2);
    REQUIRE((ended.status == 0 || ended.err.starts_with(dumps ? "rowdump: " : "rowload: ")));
    if (dumps) {
      REQUIRE((ended.status == 0 ? read_file(output()) == whole : has_no_output()));
      std::filesystem::remove(output());
      return;
    }
    const std::int64_t loaded = take_loaded();
    if (says(ended, "only a part of the load")) return;
    REQUIRE((loaded == 0 || loaded == rows));
    if (!says(ended, "may or may not")) REQUIRE((loaded == rows) == (ended.status == 0));
  }

  void cut(std::size_t budget) {
    const route way = GENERATE(route::tcp, route::tls);
    const sender from = GENERATE(sender::server, sender::client);
    auto link = std::make_unique<proxy>(shared_server());
    check_all_or_nothing(run(command(link->conninfo(way))));
    const std::size_t total = link->passed(from);
    std::size_t failures = 0;
    const std::vector<std::size_t> points = fault_points(total, budget);
    for (const std::size_t point : points) {
      CAPTURE(way, from, point, total);
      link = std::make_unique<proxy>(shared_server());
      link->cut_after(point, from);
      const process_result ended = run(command(link->conninfo(way)));
      link.reset();
      check_all_or_nothing(ended);
      failures += ended.status != 0 ? 1 : 0;
    }
    // The last bytes are goodbyes, and TLS does not take the same number each time.
    CHECK(failures > points.size() / 2);
  }

  bool dumps = true;
  std::int64_t rows = 0;
  std::string sql;
  std::string whole;
};

TEST_CASE_METHOD(program_fixture, "a short run is cut, from its login on", "[program][cut]") {
  choose(GENERATE(true, false), 2);
  cut(20);
}

TEST_CASE_METHOD(program_fixture, "a long run is cut at random", "[program][cut]") {
  choose(GENERATE(true, false), 20'000);
  cut(6);
}

void starve(const std::vector<std::string>& line,
            const std::function<void(const process_result&)>& check) {
  const process_result counted = run(line, with_failing_new());
  REQUIRE(counted.status == 0);
  check(counted);
  const std::size_t total = std::stoull(counted.err.substr(counted.err.rfind(':') + 1));

  std::size_t failures = 0;
  for (const char* variable : {"PGFLUME_FAIL_ONCE", "PGFLUME_FAIL_FROM"}) {
    for (const std::size_t point : fault_points(total, 15)) {
      const process_result ended = run(line, with_failing_new(variable, point));
      CAPTURE(variable, point, total);
      check(ended);
      failures += says(ended, "out of memory") ? 1 : 0;
    }
  }
  CHECK(failures > 10);
}

TEST_CASE_METHOD(program_fixture, "a program runs out of memory", "[program][memory]") {
  choose(GENERATE(true, false), 2);
  starve(command(shared_server().conninfo()), [&](auto& ended) { check_all_or_nothing(ended); });
}

TEST_CASE_METHOD(program_fixture, "a parallel load runs out of memory", "[program][memory]") {
  choose(false, 30'000);
  std::vector<std::string> line = command(shared_server().conninfo());
  line.emplace_back("-j2");
  starve(line, [&](auto& ended) { check_all_or_nothing(ended); });
}

TEST_CASE_METHOD(program_fixture, "a directory's load runs out of memory", "[program][memory]") {
  choose(false, 2);
  observer().execute("insert into loaded values (1, 'bolt'), (2, 'nut')");
  const std::string parts = output().parent_path() / "parts/";
  output_of({PGFLUME_ROWDUMP, "-d", shared_server().conninfo(), "-t", "loaded", "--compress",
             "zstd", "-o", parts});
  take_loaded();
  std::vector<std::string> line = command(shared_server().conninfo());
  line.back() = parts;
  starve(line, [&](auto& ended) { check_all_or_nothing(ended); });
}

TEST_CASE_METHOD(program_fixture, "a parallel dump runs out of memory", "[program][memory]") {
  observer().execute("insert into loaded select i, md5(i::text) from generate_series(1, 3000) i");
  const std::filesystem::path parts = output().parent_path() / "parts/";
  starve({PGFLUME_ROWDUMP, "-q", "-d", shared_server().conninfo(), "-t", "loaded", "-j2",
          "--compress", "gzip", "-o", parts},
         [&](const process_result& ended) {
           CAPTURE(ended.err);
           REQUIRE(ended.status <= 1);
           REQUIRE(std::filesystem::exists(parts / "manifest.json") == (ended.status == 0));
           if (ended.status == 0) {
             REQUIRE(output_of({"sh", "-c", "gzip -dc \"$0\"*.gz | wc -l", parts}) == "3000\n");
           }
           std::filesystem::remove_all(parts);
         });
}

TEST_CASE_METHOD(program_fixture, "SIGTERM ends a program on a stalled link", "[program]") {
  choose(false, 200'000);
  {
    proxy link{shared_server()};
    observer().execute_script(
        "create or replace function nap() returns trigger language plpgsql as $$ begin "
        "perform pg_sleep(0.01); return new; end $$; "
        "create trigger nap before insert on loaded for each row execute function nap()");
    process dumping{rowdump(link.conninfo(), endless_query)};
    process loading{rowload(link.conninfo(route::tls))};
    REQUIRE(eventually([&] {
      return sessions("rowdump", "active select repeat%") + sessions("rowload", "active copy%") ==
             2;
    }));
    link.stall();
    dumping.signal(SIGTERM);
    loading.signal(SIGTERM);
    CHECK(dumping.wait().signal == SIGTERM);
    CHECK(loading.wait().signal == SIGTERM);
  }
  observer().execute(
      "select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'rowload'");
  CHECK(has_no_output());
  CHECK(take_loaded() == 0);
}

TEST_CASE_METHOD(program_fixture, "a directory that fills up gets no manifest", "[program]") {
  observer().execute("insert into loaded select i, md5(i::text) from generate_series(1, 30000) i");
  const process_result ended =
      run({"bash", "-c", "ulimit -f 8; \"$@\"", "bash", PGFLUME_ROWDUMP, "-d",
           shared_server().conninfo(), "-t", "loaded", "-j2", "--compress",
           GENERATE("none", "zstd"), "-o", output().parent_path().string() + '/'});
  CAPTURE(ended.err);
  CHECK(ended.status == 1);
  CHECK(says(ended, "File too large"));
  CHECK(has_no_output());
}

}  // namespace
}  // namespace pgflume::test
