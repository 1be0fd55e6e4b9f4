// Loads that are cut short, by either end, and the memory of those that are not.

#include <csignal>
#include <optional>
#include <stdexcept>
#include <string>

#include <pgflume/load.hpp>

#include "support/errors.hpp"
#include "support/proxy.hpp"
#include "tools/loading.hpp"

namespace pgflume::test {
namespace {

constexpr const char* endless = "exec \"$@\" < <(yes 1,v)";
// More than is read at a time, and then silence.
constexpr const char* stalled = "exec \"$@\" < <(yes 1,v | head -n 600000; sleep 600)";
const std::string sleeper_sql =
    trigger("before insert", "row", "perform pg_sleep(600); return new;");

void wait_until_copying() { REQUIRE(eventually_loaders(1, "query like 'copy %'")); }

TEST_CASE("a signal ends a load with nothing loaded", "[rowload]") {
  const auto [number, source, more, flag] =
      GENERATE(table<int, std::string, std::string, std::string>({
          {SIGINT, endless, "", "--truncate"},
          {SIGTERM, stalled, "", "--reject-file=/dev/null"},
          {SIGHUP, endless, sleeper_sql, "--truncate"},
          {SIGINT, stalled, "", "--on-conflict=skip"},
          {SIGKILL, endless, "", "--truncate"},
      }));
  CAPTURE(number, source, flag);
  const scratch_table scratch{"a int, b text", "insert into t values (0, 'old');" + more};
  process loading{in_shell(source, load_command({"-t", "t", "-Fcsv", flag}))};
  wait_until_copying();
  loading.signal(number);
  const process_result ended = loading.wait();
  CHECK(ended.signal == number);
  if (number != SIGKILL) check_ends(ended, 128 + number, "nothing was loaded");
  CHECK(eventually_loaders(0));
  CHECK(rows_of_t() == "0,old");
}

TEST_CASE("a signal ends every connection of -j, and a wait for a lock", "[rowload]") {
  const scratch_table scratch{"a int, b text"};
  process loading{in_shell(endless, load_command({"-t", "t", "-Fcsv", "-j2"}))};
  REQUIRE(eventually_loaders(2, "query like 'copy %'"));
  process waiting{scratch.command("1,x\n", {"--truncate"})};
  REQUIRE(eventually_loaders(1, "wait_event = 'relation'"));
  for (process* each : {&waiting, &loading}) {
    each->signal(SIGINT);
    check_ends(each->wait(), 128 + SIGINT, "nothing was loaded");
  }
  CHECK(eventually_loaders(0));
  CHECK(count_of_t() == "0");
}

TEST_CASE("a killed backend or a cut connection ends a load", "[rowload]") {
  const std::string source = GENERATE(endless, stalled);
  const std::string flag = GENERATE("-q", "--reject-file=/dev/null");
  const scratch_table scratch{"a int, b text"};
  std::optional<proxy> relay{std::in_place, shared_server()};
  process loading{in_shell(source, load_command({"-t", "t", "-Fcsv", flag}, relay->conninfo()))};
  wait_until_copying();
  SECTION("the backend") {
    shared_server().psql(
        "select pg_terminate_backend(pid) from pg_stat_activity where application_name = "
        "'rowload'");
  }
  SECTION("the connection") { relay.reset(); }
  check_loads_nothing(loading.wait(), "nothing was loaded");
  CHECK(eventually_loaders(0));
}

TEST_CASE("a bad second row of endless ones ends the load", "[rowload]") {
  const scratch_table scratch{"a int check (a > 0), b text"};
  const std::string rest = GENERATE("yes 1,v", "yes 1,v | head -n 600000; sleep 600");
  check_loads_nothing(run(in_shell("exec \"$@\" < <(echo 1,v; echo 0,v; " + rest + ')',
                                   load_command({"-t", "t", "-Fcsv"}))),
                      "standard input, line 2: column \"a\", value \"0\"");
}

TEST_CASE("the line is known after more short rows than the client keeps", "[rowload]") {
  // The client fills the socket while the server sleeps on the bad row.
  const scratch_table scratch{
      "a text",
      trigger("before insert", "row",
              "if new.a = 'bad' then perform pg_sleep(1); raise 'no'; end if; return new;")};
  check_loads_nothing(run(in_shell(R"(exec "$@" < <(printf '"x\ny"\nx\nbad\n'; yes ''))",
                                   load_command({"-t", "t", "-Fcsv", "--no-header", "--null=x"},
                                                shared_server().conninfo(route::tcp)))),
                      "standard input, line 4: ");
}

// The peak resident size, in kB, once the server has had so many rows of an endless input.
long peak_memory(const std::string& flag, int rows) {
  const scratch_table scratch{"a int, b text", R"(
    create function pause(a int) returns bool immutable language plpgsql
      as $$ begin return pg_sleep(600) is null; end $$;
    alter table t add check (a = 1 or pause(a)))"};
  // ASan would otherwise hold on to all that is freed.
  const process_options options{
      .environment = {{"ASAN_OPTIONS", "quarantine_size_mb=0:thread_local_quarantine_size_kb=0"}}};
  const std::string lines = "yes 1," + std::string(1000, 'x');
  process loading{in_shell("exec \"$@\" < <(" + lines + " | head -n " + std::to_string(rows) +
                               "; echo 2,v; " + lines + ')',
                           load_command({"-t", "t", "-Fcsv", flag})),
                  options};
  REQUIRE(eventually_loaders(1, "wait_event = 'PgSleep'"));
  const std::string status = read_file("/proc/" + std::to_string(loading.id()) + "/status");
  loading.signal(SIGTERM);
  loading.wait();
  REQUIRE(eventually_loaders(0));
  return std::stol(status.substr(status.find("VmHWM:") + 6));
}

TEST_CASE("a load's memory stays flat, however far the producer could run ahead", "[rowload]") {
  const std::string flag = GENERATE("-q", "--reject-file=/dev/null");
  const long few = peak_memory(flag, 40000);
  CHECK(peak_memory(flag, 160000) < few + few / 4);
}

/// Gives its text, and then ends or throws.
class text_source final : public byte_source {
 public:
  explicit text_source(std::string text) : text_(std::move(text)) {}

  std::size_t read(std::span<char> room) override {
    if (done_ == text_.size() && fails) throw std::logic_error{"the producer failed"};
    const std::size_t size = text_.copy(room.data(), room.size(), done_);
    done_ += size;
    return size;
  }

  bool fails = false;

 private:
  std::string text_;
  std::size_t done_ = 0;
};

connection connect() { return connection{shared_server().conninfo()}; }

TEST_CASE("load_table accounts for each record, or throws with nothing loaded", "[rowload]") {
  const scratch_table scratch{"a int, b text"};
  load_options options{.input = {.format = file_format::csv}};
  text_source source{numbered(1, 100000) + "bad,v\n"};
  SECTION("a bad record") {
    const auto error = thrown_by<record_error>([&] { load_table(connect, "t", source, options); });
    CHECK(error.line() == 100001);
    REQUIRE(error.fields() != nullptr);
    CHECK(error.fields()->sqlstate == "22P02");
    CHECK(count_of_t() == "0");
  }
  std::string rejected;
  options.rejects.handler = [&](const rejected_record& bad) { rejected += bad.bytes; };
  SECTION("a producer that throws") {
    source.fails = true;
    CHECK(mentions(thrown_by<std::logic_error>([&] { load_table(connect, "t", source, options); }),
                   "the producer failed"));
    CHECK(count_of_t() == "0");
  }
  SECTION("a handler") {
    const load_summary done = load_table(connect, "t", source, options);
    CHECK(done.read == 100001);
    CHECK(done.loaded == 100000);
    CHECK(done.rejected == 1);
    CHECK(rejected == "bad,v\n");
  }
}

}  // namespace
}  // namespace pgflume::test
