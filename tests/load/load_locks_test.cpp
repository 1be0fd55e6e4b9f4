// Loads that wait for a lock, and names that change their meaning meanwhile.

#include <atomic>
#include <stdexcept>
#include <string>

#include <pgflume/transaction.hpp>

#include "load/sources.hpp"

namespace pgflume::test {
namespace {

bool comes_to_say(const process& running, const std::string& words) {
  return eventually([&] { return contains(running.err(), words); });
}

TEST_CASE("a load says which lock it waits for, and then goes on", "[rowload]") {
  const scratch_table scratch{"a int primary key, b text", R"(
    drop role if exists solitary; create role solitary login connection limit 1;
    grant usage on schema public to solitary; grant insert on t to solitary)"};
  const auto [statement, user, words] = GENERATE(table<std::string, std::string, std::string>({
      {"lock table t", "postgres", "waiting for a lock on t, behind process "},
      {"insert into t values (1)", "postgres",
       "waiting for a lock on a row or a key, behind process "},
      {"lock table t", "solitary", "waiting for a lock on public.t"},
  }));
  connection holder{shared_server().conninfo()};
  transaction holding{holder};
  holder.execute(statement);
  process loading{load_command({"-q", "-t", "t", scratch.file("in.csv", "1,x\n")}, "user=" + user)};
  CHECK(comes_to_say(loading, words));
  holding.rollback();
  check_ends(loading.wait(), 0);
  CHECK(rows_of_t() == "1,x");
}

TEST_CASE("a table piped into itself says so, whichever side locks first", "[rowload]") {
  const scratch_table scratch{"a int, b text",
                              "insert into t select i, 'x' from generate_series(1, 500000) i"};
  const std::string pipe = scratch.directory / "pipe";
  output_of({"mkfifo", pipe});
  // Opened both ways, the pipe waits for no other end.
  const auto on_pipe = [&](const std::string& side, arguments command) {
    return in_shell("exec \"$@\" " + side + "<> '" + pipe + '\'', std::move(command));
  };
  const arguments dump = on_pipe("1", rowdump_command({"-t", "t"}));
  const arguments load = on_pipe("0", load_command({"-t", "t", "--truncate"}));
  const bool dumps_first = GENERATE(true, false);
  {
    const process first{dumps_first ? dump : load};
    REQUIRE(eventually([] {
      return answer("select count(*) from pg_locks where relation = 't'::regclass") != "0";
    }));
    const process second{dumps_first ? load : dump};
    const process& loading = dumps_first ? second : first;
    CHECK(comes_to_say(loading, "other end of this pipe"));
    CHECK(contains(loading.err(), "(rowdump, "));
  }
  CHECK(count_of_t() == "500000");
}

constexpr const char* two_schemas_sql = R"(
  drop schema if exists live, next, old cascade; create schema live; create schema next;
  create table live.t (a serial, b text); insert into live.t values (0, 'live');
  create table next.t (a serial, b text); insert into next.t values (0, 'next');)";
constexpr const char* swap_sql =
    "alter schema live rename to old; alter schema next rename to live;";

TEST_CASE("a schema that is renamed before the lock fails the load", "[rowload]") {
  const scratch_table scratch{"", two_schemas_sql};
  connection holder{shared_server().conninfo()};
  transaction holding{holder};
  holder.execute("lock table live.t");
  process loading{load_command(
      {"-t", "live.t", GENERATE("--truncate", "-j2"), scratch.file("in.csv", "1,x\n")})};
  REQUIRE(eventually_loaders(1, "wait_event = 'relation'"));
  holder.execute_script(swap_sql);
  holding.commit();
  check_fails(loading.wait(), 1, "no longer stands for the table");
  CHECK(answer("table old.t union all table live.t") == "0,live\n0,next");
}

TEST_CASE("a schema that is renamed at the commit keeps its own sequence", "[rowload]") {
  const scratch_table scratch{
      "", std::string{two_schemas_sql} +
              "create function swap() returns trigger language plpgsql as $$ begin " + swap_sql +
              R"( return null; end $$;
      create constraint trigger swap after insert on live.t initially deferred for each row execute function swap())"};
  check_ends(run(load_command({"-t", "live.t", scratch.file("in.csv", "7,x\n")})), 0);
  CHECK(answer("select nextval('old.t_a_seq'), nextval('live.t_a_seq')") == "8,1");
}

TEST_CASE("a connection that is unlike the first takes no share", "[rowload]") {
  const scratch_table scratch{"a int, b text", two_schemas_sql};
  static const server other_server;
  const std::string same_table =
      "create schema if not exists live; create table if not exists live.t (a int, b text)";
  other_server.psql(same_table);
  shared_server().psql(same_table, "dbname=template1");
  const std::string first = shared_server().conninfo();
  const std::string second = GENERATE_COPY(other_server.conninfo(), first + " dbname=template1",
                                           first + " options=-ctimezone=Asia/Tokyo", first);
  CAPTURE(second);
  std::atomic<int> made = 0;
  const connector connect = [&] {
    const int number = ++made;
    if (number == 2 && second == first)
      shared_server().psql(std::string{"begin;"} + swap_sql + "commit");
    return connection{number == 2 ? second : first};
  };
  std::atomic<bool> is_refused = false;
  job_monitor monitor{[&](std::string_view words) {
    if (words.starts_with("the load goes on with fewer")) is_refused = true;
  }};
  text_source source{second == first ? "" : numbered(1, 1000, "\tx")};
  source.at_end = [&] {
    eventually([&] { return is_refused.load(); });
    if (second == first) throw std::runtime_error{"enough"};
  };
  const auto load = [&] {
    return load_table(connect, "live.t", source, {.jobs = 2, .monitor = &monitor});
  };
  if (second == first) {
    CHECK_THROWS_AS(load(), std::runtime_error);
  } else {
    load();
    CHECK(answer("select count(*) from live.t") == "1001");
  }
  CHECK(is_refused);
  shared_server().psql("drop schema live cascade", "dbname=template1");
}

}  // namespace
}  // namespace pgflume::test
