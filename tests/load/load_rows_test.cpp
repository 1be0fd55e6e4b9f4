// load_rows. tests/routes compares its modes with plain SQL.
#include <sys/wait.h>
#include <unistd.h>

#include <limits>
#include <set>
#include <thread>

#include <pgflume/pgflume.hpp>

#include "load/sources.hpp"
#include "support/errors.hpp"

namespace pgflume::test {
namespace {

using namespace std::chrono_literals;
using maybe_text = std::optional<std::string_view>;
using pair_load = row_load<std::int64_t, maybe_text>;

const load_options replacing_rows{.truncate = true};
const load_options upserting_rows{.on_conflict = conflict_action::update};

pair_load load_pairs(auto&& db, const load_options& options = {}) {
  return load_rows<std::int64_t, maybe_text>(db, "t", {"a", "b"}, options);
}

/// Collects the messages and the bytes of rejected rows.
struct rejected_rows {
  load_options options(load_options given = {}) {
    given.rejects.handler = [this](const rejected_record& bad) {
      places.insert(std::string{bad.source} + ' ' + std::to_string(bad.line));
      messages += std::string{bad.message} + '\n';
    };
    return given;
  }

  std::set<std::string> places;
  std::string messages;
};

/// Runs `work` on three threads, each with its number and a writer. Gives what each threw.
std::vector<std::exception_ptr> on_writer_threads(
    pair_load& load, const std::function<void(int, load_writer<std::int64_t, maybe_text>&)>& work) {
  std::vector<std::exception_ptr> failures(3);
  std::vector<std::jthread> threads;
  for (int number = 0; number < 3; ++number) {
    threads.emplace_back([&, number] {
      try {
        auto writer = load.writer("thread " + std::to_string(number));
        work(number, writer);
      } catch (...) {
        failures[static_cast<std::size_t>(number)] = std::current_exception();
      }
    });
  }
  threads.clear();
  return failures;
}

bool eventually_waits(const std::string& event_type) {
  return eventually([&] {
    return answer(
               "select count(*) from pg_stat_activity where pid <> pg_backend_pid() and "
               "backend_type = 'client backend' and wait_event_type = '" +
               event_type + "'") != "0";
  });
}

TEST_CASE("load_rows stores what copy_in does, in binary and as text", "[load_rows]") {
  using values = std::tuple<int, float, decimal, std::chrono::sys_days, std::optional<std::string>,
                            std::vector<std::string>, std::string>;
  const std::vector<values> rows{
      {-32768,
       0.1F,
       decimal{"1.50"},
       std::chrono::sys_days{},
       "\\N\t\n\r\\.\"é,",
       {"", "NULL", "a\\\""},
       "{\"a\": 1}"},
      {7,
       -std::numeric_limits<float>::infinity(),
       decimal{"NaN"},
       std::chrono::sys_days{std::chrono::days{-719'600}},
       {},
       {},
       "null"},
      {8, -0.0F, decimal{"0"}, std::chrono::sys_days{}, "", {"{,}"}, "\"\""}};
  // An array of varchar is no array of text, so the second table takes only text.
  const std::string array = GENERATE("text[]", "varchar[]");
  const scratch_table table{
      "a int2 primary key, b float8, c numeric, d date, e text, f " + array + ", g jsonb",
      "create table o (like t)"};
  connection db = connector_to()();
  auto plain = db.copy_in<values>("o");
  for (const values& row : rows) plain.write(row);
  plain.finish();
  load_options syncing = upserting_rows;
  syncing.delete_missing = true;
  for (const load_options& options : {load_options{}, load_options{.wire = wire_mode::text},
                                      replacing_rows, upserting_rows, syncing}) {
    db.execute("delete from t");
    auto load = load_rows<values>(db, "t", {}, options);
    for (const values& row : rows) load.write(row);
    CHECK(load.finish().inserted == 3);
    CHECK(rows_of_t() == answer("table o order by 1"));
  }

  // Each rejected row comes back from the file with its values.
  db.execute_script("delete from t; alter table t add constraint none check (false)");
  auto load = load_rows<values>(db, "t", {}, {.rejects = {.file = table.directory / "bad.csv"}});
  for (const values& row : rows) load.write(row);
  CHECK(load.finish().rejected == 3);
  db.execute("alter table t drop constraint none");
  load_files(db, "t", {table.directory / "bad.csv"});
  CHECK(rows_of_t() == answer("table o order by 1"));
}

TEST_CASE("load_rows upserts, syncs, computes and rehearses", "[load_rows]") {
  const scratch_table table{"a serial primary key, b text, c text",
                            "insert into t values (1, 'x'), (2, 'y'), (3, 'z')"};
  load_options options = upserting_rows;
  options.delete_missing = options.dry_run = true;
  const auto run = [&] {
    auto load = load_pairs(connector_to(), options);
    load.write(1, "x");
    load.write(2, "first");
    load.write(std::tuple{2, "last"});
    load.write(9, std::nullopt);
    return load.finish();
  };
  CHECK(run().deleted == 1);
  CHECK(rows_of_t() == "1,x,\n2,y,\n3,z,");
  options.dry_run = false;
  const load_summary done = run();
  CHECK((done.read == 4 && done.inserted == 1 && done.deleted == 1));
  CHECK(rows_of_t() == "1,x,\n2,last,\n9,,");
  CHECK(answer("select nextval('t_a_seq')") == "10");

  options = upserting_rows;
  options.computed = {{"c", "'same'"}};
  run();
  CHECK(rows_of_t() == "1,x,same\n2,last,same\n9,,same");
  options.computed = {{"b", "upper(b)"}, {"c", "a || b"}};
  run();
  CHECK(rows_of_t() == "1,X,1x\n2,LAST,2last\n9,,");
  options.on_conflict = conflict_action::fail;
  options.truncate = true;
  options.computed = {{"a", "a::int + 10"}};
  auto load = load_pairs(connector_to(), options);
  for (int number = 1; number <= 3000; ++number) load.write(number, "v");
  load.finish();
  CHECK(answer("select min(a), max(a), count(b) from t") == "11,3010,3000");
}

TEST_CASE("load_rows refuses at once what cannot work", "[load_rows]") {
  const scratch_table table{"a int, b text", "create table dates (a date, b text)"};
  connection db = connector_to()();
  for (const load_options& options : {load_options{}, replacing_rows}) {
    const auto start = [&](const char* name, const std::vector<std::string>& columns) {
      return [=, &db] { (void)load_rows<std::int64_t, maybe_text>(db, name, columns, options); };
    };
    const server_error missing = thrown_by<server_error>(start("nowhere", {}));
    CHECK((missing.sqlstate() == "42P01" && !mentions(missing, "create")));
    CHECK(mentions(thrown_by<usage_error>(start("t", {"a", "c"})), "no column named \"c\""));
    CHECK(mentions(thrown_by<type_error>(start("t", {"a"})), "its rows have 2"));
    CHECK(std::string{thrown_by<type_error>(start("dates", {})).what()} ==
          thrown_by<type_error>([&] { db.copy_in<std::int64_t, maybe_text>("dates"); }).what());
  }
  const std::vector<std::pair<load_options, std::string>> cases{
      {{.input = {.delimiter = ';'}}, "`input`"},
      {{.packing = compression::none}, "`packing`"},
      {{.create = true}, "make the table first"},
      {{.jobs = 2}, "needs a connector"},
      {{.delete_missing = true}, "on_conflict"}};
  for (const auto& each : cases)
    CHECK(mentions(thrown_by<usage_error>([&] { load_pairs(db, each.first); }), each.second));
  CHECK(db.state() == connection_state::idle);
}

TEST_CASE("a bad row is named by its number, whoever refuses it", "[load_rows]") {
  load_options options = GENERATE(load_options{}, load_options{.wire = wire_mode::text},
                                  replacing_rows, upserting_rows);
  const scratch_table table{"a int2 primary key, b text check (b <> 'bad')"};
  connection db = connector_to()();
  const auto run = [&](const auto& bad_key, const char* bad_text) {
    auto load = load_pairs(db, options);
    for (int number = 1; number <= 9000; ++number)
      number == 8500 ? load.write(bad_key, bad_text) : load.write(number, "v");
    return load.finish();
  };
  const auto check_refused = [&](const auto& bad_key, const char* bad_text,
                                 const std::string& column) {
    options.rejects = {};
    const record_error cause = thrown_by<record_error>([&] { run(bad_key, bad_text); });
    CHECK(cause.line() == 8500);
    CHECK(std::string{cause.what()}.starts_with("the input, row 8500: column \"" + column + '"'));
    CHECK(count_of_t() == "0");

    const temp_directory folder;
    rejected_rows rejected;
    options = rejected.options(options);
    options.rejects.file = folder / "bad.csv";
    CHECK(run(bad_key, bad_text).loaded == 8999);
    CHECK(rejected.places == std::set<std::string>{"the input 8500"});
    CHECK(rejected.messages == cause.what() + std::string{"\n"});
    CHECK(read_file(folder / "bad.csv") ==
          "\"a\",\"b\"\n\"" + std::to_string(bad_key) + "\",\"" + bad_text + "\"\n");
    db.execute("truncate t");
    options.rejects.limit = 0;
    CHECK(mentions(thrown_by<record_error>([&] { run(bad_key, bad_text); }), "reject limit"));
  };
  check_refused(std::uint64_t{8500}, "bad", "b");
  check_refused(std::uint64_t{70000}, "v", "a");
  check_refused(std::uint64_t{UINT64_MAX}, "v", "a");
}

TEST_CASE("a sync spares the row of a number that is too large for its column", "[load_rows]") {
  const scratch_table table{"a int2, b text primary key",
                            "insert into t values (1, 'x'), (2, 'y'), (3, 'z')"};
  rejected_rows rejected;
  load_options options = rejected.options(upserting_rows);
  options.delete_missing = true;
  options.wire = GENERATE(wire_mode::automatic, wire_mode::text);
  connection db = connector_to()();
  auto load = load_pairs(db, options);
  load.write(5, "x");
  load.write(70000, "y");
  CHECK(load.finish().deleted == 1);
  CHECK(rejected.places == std::set<std::string>{"the input 2"});
  CHECK(db.fetch_value<std::string>("select string_agg(a || b, ' ' order by b) from t") == "5x 2y");
}

TEST_CASE("a rejected value that has no text cannot come back as NULL", "[load_rows]") {
  const scratch_table table{"a int, b text"};
  connection db = connector_to()();
  auto load = load_rows<int, std::string_view>(db, "t", {},
                                               {.rejects = {.file = table.directory / "bad.csv"}});
  load.write(1, static_cast<const char*>(nullptr));
  CHECK(load.finish().rejected == 1);
  CHECK(table.rejects() == "\"a\",\"b\"\n\"1\",,\"no text for b\"\n");
  CHECK_THROWS_AS(load_files(db, "t", {table.directory / "bad.csv"}), error);
}

TEST_CASE("several threads write to one load, and each counts its own rows", "[load_rows]") {
  load_options options =
      GENERATE(load_options{}, load_options{.jobs = 2}, replacing_rows, upserting_rows);
  const scratch_table table{"a int primary key, b text check (b <> 'bad')"};
  rejected_rows rejected;
  auto load = load_pairs(connector_to(), rejected.options(options));
  const auto failures = on_writer_threads(load, [](int thread, auto& writer) {
    for (std::int64_t row = 1; row <= 10'000; ++row) {
      const std::int64_t key = row == 9000 && thread == 1 ? INT64_MAX : thread * 10'000 + row;
      writer.write(key, row == 2 && thread == 2 ? "bad" : "v");
    }
  });
  CHECK(failures == std::vector<std::exception_ptr>(3));
  CHECK(load.finish().read == 30'000);
  CHECK(rejected.places == std::set<std::string>{"thread 1 9000", "thread 2 2"});
  CHECK(answer("select count(*), sum(a) + 19000 + 20002 from t") == "29998,450015000");
}

TEST_CASE("finish() misses no writer's rows", "[load_rows]") {
  const scratch_table table{"a int, b text not null"};
  rejected_rows rejected;
  auto load = load_pairs(connector_to(), rejected.options());
  load.writer().write(1, "destroyed");
  auto second = load.writer();
  second.write(2, "moved");
  auto moved = std::move(second);
  moved.write(3, std::nullopt);
  CHECK(mentions(thrown_by<usage_error>([&] { load.finish(); }), "flush()"));
  moved = load.writer();
  moved.write(4, "flushed");
  moved.flush();
  CHECK(load.finish().loaded == 3);
  CHECK(rows_of_t() == "1,destroyed\n2,moved\n4,flushed");
  CHECK(rejected.places == std::set<std::string>{"writer 2 2"});
  CHECK_THROWS_AS(moved.write(5, "late"), usage_error);
  CHECK_THROWS_AS(load.write(5, "late"), usage_error);
  CHECK_THROWS_AS(load.finish(), usage_error);
}

TEST_CASE("a load that is not finished leaves the caller's transaction as it was", "[load_rows]") {
  load_options options = GENERATE(load_options{}, replacing_rows, upserting_rows);
  const scratch_table table{"a int primary key, b text"};
  job_monitor monitor;
  options.monitor = &monitor;
  connection db = connector_to()();
  transaction work{db};
  db.execute("insert into t values (0, 'before')");
  std::optional<load_writer<std::int64_t, maybe_text>> orphan;
  {
    auto load = load_pairs(db, options);
    for (int number = 1; number <= 20'000; ++number) load.write(number, "v");
    orphan.emplace(load.writer());
    orphan->write(-1, "v");
    CHECK(db.state() == connection_state::busy);
    CHECK_THROWS_AS(db.execute("select"), usage_error);
    CHECK_THROWS_AS(load_pairs(db), usage_error);
  }
  CHECK_THROWS_AS(orphan->flush(), usage_error);
  CHECK(db.fetch_value<int>("select count(*)::int from t") == 1);

  auto load = load_pairs(db, options);
  load.write(1, "after");
  load.finish();
  CHECK(db.state() == connection_state::in_transaction);
  work.commit();
  CHECK(rows_of_t() == (options.truncate ? "1,after" : "0,before\n1,after"));
}

TEST_CASE("a load ends when it is destroyed or its connection closed, even behind a lock",
          "[load_rows]") {
  const scratch_table table{"a int primary key, b text check (b <> 'bad')"};
  connection other = connector_to()();
  const transaction holding{other};
  other.execute("insert into t values (1, 'held')");
  connection db = connector_to()();
  // After a bad row the statements are short, so the load waits for the server and not for rows.
  const bool has_bad_row = GENERATE(false, true);
  rejected_rows rejected;
  std::optional<pair_load> load = load_pairs(db, rejected.options());
  if (has_bad_row) load->write(0, "bad");
  for (int number = 1; number <= 5000; ++number) load->write(number, "v");
  load->flush();
  REQUIRE(eventually_waits("Lock"));
  SECTION("destroyed") {
    load.reset();
    CHECK(db.state() == connection_state::idle);
  }
  SECTION("closed") {
    db.close();
    CHECK(mentions(thrown_by<usage_error>([&] { load->finish(); }), "closed"));
  }
  CHECK(count_of_t() == "0");
}

TEST_CASE("a load's failure reaches every writer, with its own type", "[load_rows]") {
  const scratch_table table{"a bigint, b text"};
  job_monitor monitor;
  auto load = load_pairs(connector_to("application_name=doomed"), {.monitor = &monitor});
  const bool kills = GENERATE(true, false);
  const std::jthread spoiler{[&] {
    eventually([&] { return monitor.stats().rows > 0; });
    if (!kills) return monitor.cancel();
    connector_to()().execute(
        "select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'doomed'");
  }};
  std::vector<std::exception_ptr> failures = on_writer_threads(load, [](int, auto& writer) {
    for (std::int64_t row = 0;; ++row) writer.write(row, "v");
  });
  try {
    load.finish();
  } catch (...) {
    failures.push_back(std::current_exception());
  }
  REQUIRE(failures.size() == 4);
  for (const std::exception_ptr& each : failures) {
    if (kills) {
      CHECK_THROWS_AS(std::rethrow_exception(each), connection_error);
    } else {
      CHECK_THROWS_AS(std::rethrow_exception(each), cancelled_error);
    }
  }
  CHECK(count_of_t() == "0");
}

TEST_CASE("a replacement says why it lost its connection while the rows were written",
          "[load_rows]") {
  const scratch_table table{"a bigint, b text", "insert into t values (1, 'v'), (2, 'v')"};
  auto load = load_pairs(connector_to("application_name=spooling"), replacing_rows);
  load.write(3, "v");
  connector_to()().execute(
      "select pg_terminate_backend(pid, 60000) from pg_stat_activity "
      "where application_name = 'spooling'");
  CHECK(mentions(thrown_by<connection_error>([&] { load.finish(); }), "57P01"));
  CHECK(count_of_t() == "2");
}

TEST_CASE("a load that gets no rows keeps its time limit, and empties no table", "[load_rows]") {
  const scratch_table table{"a int primary key, b text", "insert into t values (1, 'v')"};
  load_options syncing = upserting_rows;
  syncing.delete_missing = true;
  for (load_options options : {replacing_rows, syncing}) {
    CHECK(mentions(thrown_by<value_error>([&] { load_pairs(connector_to(), options).finish(); }),
                   "allow_empty"));
    options.timeout = 300ms;
    thrown_by<timeout_error>([&] {
      auto load = load_pairs(connector_to(), options);
      eventually([&] { return load.flush(), false; });
    });
    CHECK(count_of_t() == "1");
  }
  CHECK(load_pairs(connector_to()).finish().read == 0);
  load_pairs(connector_to(), {.truncate = true, .allow_empty = true}).finish();
  CHECK(count_of_t() == "0");
}

TEST_CASE("a scan can feed a load of the very same table", "[load_rows]") {
  load_options syncing = upserting_rows;
  syncing.delete_missing = true;
  const load_options options = GENERATE_COPY(replacing_rows, upserting_rows, syncing);
  const scratch_table table{
      "a int primary key, b text",
      "insert into t select n, repeat('v', 200) from generate_series(1, 15000) n"};
  auto load = load_pairs(connector_to(), options);
  scan_table(connector_to(), {.name = "t"}, {.jobs = 3}, [&](table_scan& rows) {
    auto writer = load.writer();
    rows.for_each([&](int a, std::string_view b) { writer.write(a, b.substr(1)); });
  });
  CHECK(load.finish().loaded == 15'000);
  CHECK(answer("select count(*), sum(a), max(length(b)) from t") == "15000,112507500,199");
}

TEST_CASE("a replacement refuses a table that was altered while its rows were written",
          "[load_rows]") {
  const scratch_table table{"a int8, b text", "insert into t values (1, 'old')"};
  auto load = load_pairs(connector_to(), replacing_rows);
  load.write(2, "new");
  shared_server().psql("alter table t alter a type int4");
  CHECK(mentions(thrown_by<type_error>([&] { load.finish(); }), "altered"));
  CHECK(rows_of_t() == "1,old");
}

TEST_CASE("a forked child leaves its parent's load alone", "[load_rows]") {
  const scratch_table table{"a int, b text"};
  std::optional<pair_load> load = load_pairs(connector_to());
  load->write(1, "v");
  const pid_t child = ::fork();
  if (child == 0) {
    thrown_by<connection_error>([&] { load->finish(); });
    load.reset();
    ::_exit(0);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(load->finish().loaded == 1);
}

}  // namespace
}  // namespace pgflume::test
