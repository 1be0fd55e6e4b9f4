// rowdump's command line: flags, refusals and logging in.

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <string>

#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"
#include "tools/rowdump.hpp"

namespace pgflume::test {
namespace {

using namespace std::string_literals;

// A conninfo's ending for a user whose password is "secret".
const std::string& guarded_user() {
  static const std::string keywords = [] {
    const auto rules = shared_server().directory() / "data/pg_hba.conf";
    write_file(rules, "local all guarded scram-sha-256\n" + read_file(rules));
    shared_server().psql(
        "set password_encryption = 'scram-sha-256'; create user guarded password 'secret'");
    shared_server().restart();
    return "user=guarded passfile=" + (shared_server().directory() / "no-passwords").string();
  }();
  return keywords;
}

// A pseudo-terminal, as its user sees it.
class terminal {
 public:
  terminal() { REQUIRE((::grantpt(master_) == 0 && ::unlockpt(master_) == 0)); }
  terminal(const terminal&) = delete;
  terminal& operator=(const terminal&) = delete;
  ~terminal() { ::close(master_); }

  arguments running(const arguments& command) const {
    return in_shell("exec \"$@\" <>"s + ::ptsname(master_), command);
  }
  arguments showing(const std::string& redirections, const arguments& command) const {
    return in_shell("TERM=xterm exec \"$@\" 2<>"s + ::ptsname(master_) + ' ' + redirections,
                    command);
  }
  const std::string& screen() {
    std::array<char, 256> block{};
    const ssize_t size = ::read(master_, block.data(), block.size());
    if (size > 0) screen_.append(block.data(), static_cast<std::size_t>(size));
    return screen_;
  }
  void answer_prompt(const std::string& keys) {
    REQUIRE(eventually([&] { return contains(screen(), "Password: "); }));
    REQUIRE(::write(master_, keys.data(), keys.size()) > 0);
  }
  bool echoes() const {
    termios settings{};
    return ::tcgetattr(master_, &settings) == 0 && (settings.c_lflag & ECHO) != 0;
  }

 private:
  int master_ = ::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
  std::string screen_;
};

TEST_CASE("--help and --version need no server", "[rowdump]") {
  CHECK(contains(output_of({PGFLUME_ROWDUMP, "--help"}), "--query-file FILE"));
  CHECK(output_of({PGFLUME_ROWDUMP, "--version"}).starts_with("rowdump (pgflume) "));
}

TEST_CASE("a mistake on the command line gets a hint", "[rowdump]") {
  check_fails(rowdump({}), 1, "exactly one of");
  check_fails(rowdump({"-c", "select 1", "-t", "item"}), 1, "exactly one of");
  check_fails(rowdump({"-c", "select 1", "-c", "select 2"}), 1, "--command");
  check_fails(rowdump({"-f", "x.sql"}), 1, "--query-file x.sql");
  check_fails(rowdump({"-fx.sql"}), 1, "--query-file x.sql");
  check_fails(rowdump({"-c", "select 1", "--output=", "-s"}), 1, "is empty");
  check_fails(rowdump({"-c", "select", "1"}), 1, "in quotes");
  for (const char* time : {"0", "-1", "5ms", "1e3", "nan", "inf", "366d", "s", "1,5", " 1"}) {
    check_fails(rowdump({"-c", "select 1", "--timeout", time}), 1, "such as 90s");
  }
  check_fails(rowdump({"-c", "select 1", "--fast"}), 1, "unknown option --fast");
  check_fails(rowdump({"-c", "select 1", "--mode", "fast"}), 1, "full, single or zero-copy");
  check_fails(rowdump({"-c", "select 1", "-s", "--mode", "full"}), 1, "only one of");
  check_fails(rowdump({"-c", "select 1", "-o", ""}), 1, "is empty");
  check_fails(rowdump({"-c", "select 1", "-w", "-W"}), 1, "only one of -w and -W");
}

TEST_CASE("a senseless combination gets a hint", "[rowdump]") {
  const std::pair<arguments, const char*> mistakes[] = {
      {{"-F", "xml"}, "text, csv, jsonl, binary, parquet, arrow or arrows"},
      {{"-o", "absent/x.xlsx"}, "say the format with -F"},
      {{"--quote", "'"}, "use -F csv"},
      {{"--spreadsheet", "-Fjsonl"}, "use -F csv"},
      {{"--header", "-Fbinary"}, "only for text and CSV"},
      {{"--delimiter", "||"}, "one-byte"},
      {{"--compress=zstd", "-o", "absent/x.gz"}, "contradicts"},
      {{"--columns", "a,,b"}, "takes names"},
      {{"--where", ""}, "is empty"},
      {{"--param", "1"}, "--where"},
      {{"--wire=copy", "-Fjsonl"}, "use --wire auto"},
      {{"-j0"}, "from 1 to"},
      {{"--part", "0/2"}, "from 1 to N"},
      {{"--part", "1/2"}, "needs --snapshot"},
      {{"--snapshot", ""}, "is empty"},
      {{"-t", "other"}, "-o DIRECTORY/"},
      {{"--hold", "-j2"}, "belongs to the command"},
      {{"--hold", "--"}, "no command"}};
  for (auto [flags, hint] : mistakes) {
    flags.insert(flags.begin(), {"-t", "item"});
    check_fails(rowdump(flags), 1, hint);
  }
  check_fails(rowdump({"-c", "select 1", "--where", "true"}), 1, "go with -t");
  check_fails(rowdump({"--hold"}), 1, "add -t");
}

TEST_CASE("a misplaced password is not repeated", "[rowdump]") {
  for (const char* mistake : {"postgresql://ann:s3cret@localhost/shop", "--password=s3cret",
                              "--url=postgresql://ann:s3cret@localhost", "password=s3cret"}) {
    const process_result refused = rowdump({"-c", "select 1", mistake});
    CHECK(refused.status == 1);
    CHECK_FALSE(contains(refused.err, "s3cret"));
  }
}

TEST_CASE("a descriptor that was not inherited is no output", "[rowdump]") {
  const std::string name = GENERATE("/dev/fd/3", "/dev/fd/4");
  check_fails(run(in_shell("\"$@\" 3>&- 4>&-", rowdump_command({"-c", "select 1", "-o", name}))), 1,
              name);
}

TEST_CASE("a statement without a result is refused and not run", "[rowdump]") {
  shared_server().psql("create table untouched as select 1 as a");
  check_fails(rowdump({"-c", ""}), 1, "is empty");
  check_fails(rowdump({"-c", "/* a /* b */ c */ ; -- d"}), 1, "is empty");
  check_fails(rowdump({"-c", "-- note\ncopy untouched to stdout"}), 1, "cannot run as a query");
  check_fails(rowdump({"-c", "COPY untouched from stdin"}), 1, "cannot run as a query");
  check_fails(rowdump({"-c", "delete from untouched"}), 1, "add RETURNING");
  check_fails(rowdump({"-c", "drop table untouched"}), 1, "returns no rows");
  check_fails(rowdump({"-c", "delete from untouched; select 1"}), 1, "multiple statements");
  check_fails(rowdump({"-c", "selec 1"}), 1, "syntax error");
  CHECK(shared_server().psql("table untouched") == "1\n");
}

TEST_CASE("a query comes from a file or standard input", "[rowdump]") {
  const temp_directory directory;
  const auto from_file = [&](const std::string& contents) {
    write_file(directory / "query.sql", contents);
    return rowdump({"--query-file", directory / "query.sql"});
  };
  CHECK(from_file("\xef\xbb\xbf-- note\r\nselect 1;\r\n").out == "1\n");
  CHECK(output_of(rowdump_command({"--query-file", "-"}), {.input = "select 2"}) == "2\n");
  check_fails(from_file("\xff\xfes\0e\0l\0"s), 1, "UTF-16");
  check_fails(from_file("\0s\0e\0l"s), 1, "UTF-16");
  check_fails(from_file("select 1\n\0where false"s), 1, "NUL byte on line 2");
  check_fails(rowdump({"--query-file", directory / "absent"}), 1, "absent\": No such file");
  check_fails(rowdump({"--query-file", directory.path()}), 1, "Is a directory");
}

TEST_CASE("the connection flags work as in psql", "[rowdump]") {
  const std::string host = shared_server().directory();
  const std::string port = std::to_string(shared_server().port());
  const std::string who = "select user, current_database(), current_setting('application_name')";
  CHECK(output_of({PGFLUME_ROWDUMP, "-h", host, "-p", port, "-U", "postgres", "-d", "template1",
                   "-c", who}) == "postgres\ttemplate1\trowdump\n");
  CHECK(output_of({PGFLUME_ROWDUMP, "-h", host + "/absent", "-p", port, "-U", "nobody", "-d",
                   "postgresql://postgres@127.0.0.1/template1", "-c", who}) ==
        "postgres\ttemplate1\trowdump\n");
  CHECK(output_of({PGFLUME_ROWDUMP, "-c", who},
                  {.environment = {{"PGHOST", host}, {"PGPORT", port}, {"PGUSER", "postgres"}}}) ==
        "postgres\tpostgres\trowdump\n");
  check_fails(run({PGFLUME_ROWDUMP, "-h", host + "/absent", "-c", who}), 2, host + "/absent");
  check_fails(rowdump({"-c", who}, "dbname=absent"), 2, "\"absent\" does not exist");
}

TEST_CASE("a password comes without a terminal", "[rowdump]") {
  const arguments plain = rowdump_command({"-c", "select user"}, guarded_user());
  check_fails(run(plain), 2, "PGPASSWORD");
  check_fails(run(plain, {.environment = {{"PGPASSWORD", "wrong"}}}), 2, "authentication failed");
  CHECK(output_of(plain, {.environment = {{"PGPASSWORD", "secret"}}}) == "guarded\n");
  CHECK(output_of(rowdump_command({"-W", "-c", "select user"}, guarded_user()),
                  {.input = "secret\n"}) == "guarded\n");
  check_fails(run(rowdump_command({"-W", "--query-file", "-"}), {.input = "secret\nselect user"}),
              1, "with no terminal");
}

TEST_CASE("a password is asked for on the terminal", "[rowdump]") {
  terminal tty;
  SECTION("when the server wants one") {
    process asking{tty.running(rowdump_command({"-c", "select user"}, guarded_user()))};
    tty.answer_prompt("secret\n");
    CHECK(asking.wait().out == "guarded\n");
    CHECK(!contains(tty.screen(), "secret"));
  }
  SECTION("once, however many connections there are") {
    const std::string& user = guarded_user();
    shared_server().psql(
        "create table shown as select generate_series(1, 200000); analyze shown;"
        "grant usage on schema public to guarded; grant select on shown to guarded");
    process asking{tty.running(rowdump_command({"-t", "shown", "-j3"}, user))};
    tty.answer_prompt("secret\n");
    CHECK(contains(asking.wait().err, "200,000 rows"));
    CHECK(tty.screen().find("Password") == tty.screen().rfind("Password"));
  }
  SECTION("always with -W, where Ctrl-C restores the echo") {
    process asking{tty.running(rowdump_command({"-W", "-c", "select user"}))};
    tty.answer_prompt("\x03");
    CHECK(asking.wait().signal == SIGINT);
    CHECK(tty.echoes());
  }
  SECTION("until --timeout, which restores the echo too") {
    check_fails(run(tty.running(rowdump_command({"-W", "--timeout=0.3", "-c", "select"}))), 1,
                "--timeout");
    CHECK(tty.echoes());
  }
  SECTION("never with -w") {
    check_fails(run(tty.running(rowdump_command({"-w", "-c", "select user"}, guarded_user()))), 2,
                "no password supplied");
    CHECK(tty.screen().empty());
  }
}

TEST_CASE("a summary follows the rows, and --stats names the limit", "[rowdump]") {
  CHECK(rowdump({"-c", "select 'ab' from generate_series(1, 1000)"})
            .err.starts_with("rowdump: 1,000 rows, 3,000 bytes in "));
  CHECK(rowdump({"-qc", "select 1"}).err.empty());
  CHECK(contains(rowdump({"--stats", "-c", "select pg_sleep(0.3)"}).err,
                 "The limit is waiting for the server. "));
  const arguments large = rowdump_command({"--stats", "-c", "select repeat('x', 300000)"});
  CHECK(contains(run(in_shell("\"$@\" | (read -n1; sleep 0.5; wc -c)", large)).err,
                 "The limit is writing. Try"));
}

TEST_CASE("a terminal shows progress, unless it also gets the rows", "[rowdump]") {
  shared_server().psql(R"(
    create or replace function slow() returns int language plpgsql as
    $$ begin perform pg_sleep(0.7); raise notice 'awake'; return 1; end $$)");
  terminal tty;
  const auto screen_after = [&](const std::string& redirections, const arguments& flags) {
    run(tty.showing(redirections, rowdump_command(flags)));
    for (std::size_t seen = std::string::npos; seen != tty.screen().size();) {
      seen = tty.screen().size();
    }
    return tty.screen();
  };
  SECTION("a notice and the summary each get a clean line") {
    const std::string screen = screen_after("", {"-c", "select slow()"});
    CHECK(contains(screen, "0 rows  0.0 MB/s"));
    CHECK(contains(screen, "\r\033[KNOTICE:  awake\r\n"));
    CHECK(contains(screen, "\r\033[Krowdump: 1 row, "));
  }
  SECTION("-q") { CHECK(screen_after("", {"-qc", "select slow()"}) == "NOTICE:  awake\r\n"); }
  SECTION("the rows") {
    CHECK(screen_after(">&2", {"-c", "select slow()"}).starts_with("NOTICE:  awake\r\n1\r\nrow"));
    CHECK(contains(screen_after(">&2", {"-Fbinary", "-c", "select 1"}), "garble the terminal"));
  }
}

TEST_CASE("notices go to standard error", "[rowdump]") {
  shared_server().psql(
      "create function noisy(i int) returns int language plpgsql as "
      "$$ begin raise notice 'row %', i; return i; end $$");
  const process_result dumped = rowdump({"-qc", "select noisy(i) from generate_series(1, 2) i"});
  CHECK(dumped.out == "1\n2\n");
  CHECK(dumped.err == "NOTICE:  row 1\nNOTICE:  row 2\n");
}

}  // namespace
}  // namespace pgflume::test
