// rowload -j.

#include <string>

#include "tools/loading.hpp"

namespace pgflume::test {
namespace {

// Lets no row in before two of the load's connections are at work. It is declared immutable since
// a load keeps to one connection for a function that could see the table.
const std::string meeting_sql = R"(
  create function await_both() returns bool language plpgsql as $$ begin
    while (select count(*) < 2 from pg_locks where locktype = 'advisory') loop
      perform pg_advisory_xact_lock_shared(1), pg_sleep(0.001);
    end loop;
    return true;
  end $$;
  create function meet(int) returns bool immutable language plpgsql as $$ begin
    return current_setting('test.met', true) = 'true' or
      set_config('test.met', await_both()::text, true)::bool;
  end $$;
  create function meet_unless_met(a int) returns bool immutable language plpgsql as $$ begin
    if current_setting('test.met', true) = 'true' then return true; end if;
    return meet(a);
  end $$;
  alter table t add check (meet_unless_met(a)), add sent_by int default pg_backend_pid();)";

// So that no file fits in the first connection's socket, which would leave the second nothing.
const std::string padding = ',' + std::string(1500, 'x');
const arguments two_jobs{"-j2", "--columns=a,b"};

TEST_CASE("-j loads each record once, over several connections", "[rowload]") {
  const scratch_table scratch{"a int not null, b text", meeting_sql};
  const std::string csv = numbered(1, 10000, padding);
  SECTION("clean") { check_ends(scratch.load(csv, two_jobs), 0, "10,000 rows"); }
  SECTION("with rejects") {
    check_ends(scratch.sift(",x\n" + csv + "bad,x\n", two_jobs), 3, "10,000 loaded, 2 rejected");
    CHECK(scratch.rejects().size() == 9);
  }
  CHECK(answer("select count(*), sum(a), count(distinct sent_by) from t") == "10000,50005000,2");
}

TEST_CASE("a failure of one connection commits none", "[rowload]") {
  const scratch_table scratch{"a int, b text", meeting_sql};
  check_loads_nothing(scratch.load(numbered(1, 10000, padding) + "bad,x\n", two_jobs),
                      "line 10001");
  CHECK(eventually_loaders(0));
}

TEST_CASE("two connections that meet on a unique key fail and do not hang", "[rowload]") {
  // Each session counts its own rows, so a key repeats only between the two.
  const std::string key = R"(n text default set_config('test.n',
    (('0' || coalesce(current_setting('test.n', true), ''))::int + 1)::text, true) unique )";
  // One waits for the other's commit, or with deferred checks each waits for the other.
  const scratch_table scratch{
      "a int, b text, " + key + GENERATE("", "deferrable initially deferred"), meeting_sql};
  const std::string csv = numbered(1, 5000, padding);
  check_loads_nothing(scratch.load(csv, two_jobs), "repeats a key");
  CHECK(eventually_loaders(0));
}

TEST_CASE("-j rejects the later record of a repeated key, at any size", "[rowload]") {
  const scratch_table scratch{"a int primary key, b text"};
  const std::string csv = numbered(1, GENERATE(3, 10000), padding) + "1,again\n2,again\n";
  check_ends(scratch.sift(csv, two_jobs), 3, "2 rejected");
  CHECK(scratch.rejects() == "1,again\n2,again\n");
}

TEST_CASE("-j goes on with the connections that it gets", "[rowload]") {
  const scratch_table scratch{"a int, b text", R"(
    drop role if exists lonely; create role lonely login connection limit 1;
    grant usage on schema public to lonely; grant insert on t to lonely)"};
  check_ends(run(load_command({"-t", "t", "-j3", scratch.file("in.csv", numbered(1, 50000))},
                              "user=lonely")),
             0, "50,000 rows");
  CHECK(count_of_t() == "50000");
}

// Makes the second connection's commit fail: nothing sooner checks that these two temporary tables
// do not go together.
constexpr const char* spoiler_sql = R"(
  create function spoil() returns bool language plpgsql as $$ begin
    create temporary table parent (a int primary key) on commit delete rows;
    create temporary table child (a int references parent);
    return true;
  end $$;
  create function spoil_second() returns bool immutable language plpgsql as $$ begin
    if to_regclass('pg_temp.parent') is not null then return true; end if;
    return pg_backend_pid() = (select pid from pg_stat_activity where application_name = 'rowload'
                               order by backend_start limit 1) or spoil();
  end $$;
  create function spoil_for(int) returns bool immutable language plpgsql
    as $$ begin return spoil_second(); end $$;
  alter table t add check (spoil_for(a)))";

TEST_CASE("a failed commit says which shares committed, and which lines are missing", "[rowload]") {
  const scratch_table scratch{"a int, b text", meeting_sql + spoiler_sql};
  const process_result ended = scratch.load(numbered(1, 5000, padding), two_jobs);
  check_ends(ended, 1, "share 1 of 2 (");
  CHECK(contains(ended.err, "rows) committed\nshare 2 of 2"));
  CHECK(contains(ended.err, "rows) did not commit"));
  CHECK(!contains(ended.err, "nothing was loaded"));

  const std::string missing = answer(R"(
    select string_agg(first || '-' || last, ', ' order by first) from (
      select min(a) as first, max(a) as last from (
        select a, a - row_number() over (order by a) as run
        from (select generate_series(1, 5000) except select a from t) as gone (a)) as runs
      group by run) as ranges)");
  const std::string ranges =
      missing.starts_with('"') ? missing.substr(1, missing.size() - 2) : missing;
  check_ends(ended, 1, "start on lines " + ranges + '\n');
}

}  // namespace
}  // namespace pgflume::test
