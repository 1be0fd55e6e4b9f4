// A client or a server that goes away, at moments that span the whole load.

#include <csignal>
#include <thread>

#include <pgflume/connection.hpp>

#include "refresh/two_databases.hpp"
#include "support/proxy.hpp"

namespace pgflume::test {
namespace {

/// A target with other rows than the source's, both behind relays that count bytes.
struct refresh_to_interrupt {
  explicit refresh_to_interrupt(const server& to = shared_server(),
                                const server& from = shared_server())
      : both(shop_schema, shop_rows, to, from), target_link(to), source_link(from) {
    old_rows = both.way("binary");
    reset();
    before = both.target.dump();
    both.source.sql(
        "update note set body = 'new'; delete from sale where id % 2 = 0;"
        "update person set moods = null; update team set name = upper(name);"
        "select setval('person_id_seq', 77), nextval('ticket')");
    after = both.source.dump();
  }

  void reset() const { check_ends(both.target.load(old_rows + arguments{"--truncate"}), 0); }
  arguments command(const arguments& flags) const {
    return arguments{PGFLUME_ROWLOAD,
                     "-d",
                     target_link.conninfo() + " dbname=target user=app",
                     "--from",
                     source_link.conninfo() + " dbname=source",
                     "-n",
                     "public",
                     "--truncate"} +
           flags;
  }
  /// The bytes that a whole run receives from the target.
  std::size_t measure(const arguments& flags) {
    check_ends(run(command(flags)), 0);
    reset();
    return target_link.passed(sender::server);
  }
  /// Calls `strike` once the target has sent so many more bytes, or the load has ended.
  process_result interrupt(const arguments& flags, std::size_t bytes,
                           const std::function<void(process&)>& strike) {
    const std::size_t goal = target_link.passed(sender::server) + bytes;
    process loading{command(flags)};
    while (loading.running() && target_link.passed(sender::server) < goal)
      std::this_thread::sleep_for(std::chrono::microseconds{200});
    strike(loading);
    process_result ended = loading.wait();
    REQUIRE(eventually([&] {
      return both.target.sql(
                 "select count(*) from pg_stat_activity where "
                 "application_name = 'rowload'") == "0\n";
    }));
    return ended;
  }

  two_databases both;
  proxy target_link;
  proxy source_link;
  arguments old_rows;
  std::string before;
  std::string after;
};

void kill_client(process& loading) {
  if (loading.running()) loading.signal(SIGKILL);
}

// As a crash does, it ends every session at once.
void crash(const server& victim) {
  const std::filesystem::path script = source_path("scripts/lib/postgres.sh");
  output_of({"bash", "-c", R"(source "$1"; pg_control "$2" restart --mode=immediate)", "bash",
             script, victim.directory()});
}

TEST_CASE("without -j, a killed refresh leaves the target as it was, or whole", "[kill]") {
  const std::string victim = GENERATE("client", "target", "source");
  const server from;
  const server to;
  refresh_to_interrupt trial{to, from};
  const std::size_t total = trial.measure({});
  for (const std::size_t percent : {15, 40, 65, 90, 99}) {
    CAPTURE(victim, percent);
    trial.after = trial.both.source.dump();  // A crash moves its sequences on.
    const process_result ended = trial.interrupt({}, total * percent / 100, [&](process& loading) {
      if (victim == "client") return kill_client(loading);
      // A server takes long to stop, so the load is held where it is.
      const bool is_held = loading.running();
      if (is_held) loading.signal(SIGSTOP);
      crash(victim == "target" ? to : from);
      if (is_held) loading.signal(SIGCONT);
    });
    CAPTURE(ended.err);
    const std::string now = trial.both.target.dump();
    const bool is_whole = now == trial.after;
    CHECK((is_whole || (now == trial.before && ended.status != 0)));
    if (is_whole) CHECK(!contains(ended.err, "nothing was loaded"));
    if (is_whole) trial.reset();
  }
}

TEST_CASE("with -j, --resume finishes a killed refresh", "[kill]") {
  const bool has_two_phases = GENERATE(false, true);
  refresh_to_interrupt trial{has_two_phases ? preparing_server() : shared_server()};
  const arguments jobs{"-j", "3"};
  const std::size_t total = trial.measure(jobs);
  for (const std::size_t percent : {10, 30, 50, 70, 90, 99}) {
    CAPTURE(has_two_phases, percent);
    trial.interrupt(jobs, total * percent / 100, kill_client);
    check_ends(run(trial.command(jobs + arguments{"--resume"})), 0);
    const bool is_whole = trial.both.target.dump() == trial.after;
    CHECK(is_whole);
    trial.reset();
  }
}

TEST_CASE("Ctrl-C during -j says how things stand", "[kill]") {
  refresh_to_interrupt trial;
  connection holder{trial.both.target.conninfo()};
  holder.execute_script("begin; lock table only note in share mode");
  process loading{trial.command({"-j", "2"})};
  REQUIRE(eventually_loaders(1, "wait_event_type = 'Lock'"));
  loading.signal(SIGINT);
  const process_result ended = loading.wait();
  check_ends(ended, 128 + SIGINT, "--resume");
  CHECK(!contains(ended.err, "nothing was loaded"));
}

}  // namespace
}  // namespace pgflume::test
