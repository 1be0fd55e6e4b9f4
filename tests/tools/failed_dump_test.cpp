// What a failed dump leaves on a pipe, no loader takes.

#include <sys/stat.h>

#include <csignal>
#include <string>

#include "tools/loading.hpp"

namespace pgflume::test {
namespace {

constexpr const char* last_words = "pgflume: the dump failed here";

// psql is the usual way to the server's COPY, and has line handling of its own.
process_result copy_from_input(const std::string& options, const std::string& stream,
                               const std::string& conninfo_extra = "") {
  return run({shared_server().directory() / "bin/psql", "-X", "-d",
              shared_server().conninfo() + ' ' + conninfo_extra, "-c",
              "copy t from stdin (" + options + ')'},
             {.input = stream});
}

void check_copy_refuses(const std::string& options, const std::string& stream,
                        const std::string& conninfo_extra = "") {
  const process_result copied = copy_from_input(options, stream, conninfo_extra);
  CAPTURE(options, stream.substr(stream.size() - std::min<std::size_t>(stream.size(), 150)),
          copied.err);
  CHECK(copied.status == 1);
  CHECK(contains(copied.err, "CONTEXT:  COPY t"));
}

std::string unpacked(const std::string& method, const std::string& packed) {
  const process_result done = run({method, "-dc"}, {.input = packed});
  CHECK(done.status != 0);
  return done.out;
}

arguments failing_at(int row, arguments flags) {
  flags.insert(flags.end(), {"-t", "source", "--where", "1 / (n - " + std::to_string(row) + ") < 9",
                             "--columns", "a"});
  return flags;
}

constexpr const char* source_sql =
    "create table source as select n, md5(n::text) as a from generate_series(1, 20000) n";

TEST_CASE("the server and rowload refuse what a failed dump has written", "[rowdump]") {
  const scratch_table scratch{"a text", source_sql};
  const auto [format, options] = GENERATE(table<arguments, std::string>({
      {{"-Ftext"}, "format text"},
      {{"-Fcsv"}, "format csv"},
      {{"-Fcsv", "--header"}, "format csv, header"},
      {{"-Fcsv", "--quote=~", "--escape=\\", "--delimiter=:"},
       "format csv, quote '~', escape '\\', delimiter ':'"},
      {{"-Fjsonl"}, "format text"},
      {{"-Fbinary"}, "format binary"},
  }));
  for (const std::string way : {"-z", "-s", "-f", "-j3", "--wire=text", "--wire=copy",
                                "--compress=gzip", "--compress=zstd"}) {
    if (way == "--wire=copy" && format[0] == "-Fjsonl") continue;
    for (const int row : {1, 19000}) {
      CAPTURE(format, way, row);
      arguments flags = failing_at(row, format);
      flags.push_back(way);
      const process_result dumped = rowdump(flags);
      REQUIRE(contains(dumped.err, "division by zero"));
      const std::string stream =
          way.starts_with("--compress") ? unpacked(way.substr(11), dumped.out) : dumped.out;
      CHECK(contains(stream.substr(stream.size() - std::min<std::size_t>(stream.size(), 100)),
                     last_words));
      check_copy_refuses(options, stream);
      arguments loading = format;
      loading.insert(loading.end(), {"-t", "t"});
      CHECK(run(load_command(loading), {.input = stream}).status == 1);
    }
  }
  CHECK(count_of_t() == "0");
}

TEST_CASE("the ending spoils a stream that is cut after any byte", "[rowdump]") {
  const scratch_table scratch{"a text"};
  const auto [format, options] = GENERATE(table<arguments, std::string>({
      {{"-Ftext"}, "format text"},
      {{"-Fcsv"}, "format csv, header"},
      {{"-Fcsv", "--escape=\\"}, "format csv, header, escape '\\'"},
      {{"-Fcsv", "--quote=e"}, "format csv, quote 'e'"},
      {{"-Fcsv", "--quote=\\"}, "format csv, quote '\\'"},
  }));
  const auto dump = [&format = format](const std::string& sql) {
    arguments flags = format;
    flags.insert(flags.end(), {"-c", sql});
    return rowdump(flags, "client_encoding=LATIN1").out;
  };
  const std::string rows = R"(select unnest(array['h', E'"\\e\n', E'\\.x', chr(233)]))";
  const std::string whole = dump(rows);
  REQUIRE(copy_from_input(options, whole, "client_encoding=LATIN1").status == 0);
  const std::string ending =
      dump(rows + " union all select (1 / (random() * 0)::int)::text").substr(whole.size());
  for (std::size_t cut = whole.find('\n') + 1; cut <= whole.size(); ++cut) {
    check_copy_refuses(options, whole.substr(0, cut) + ending, "client_encoding=LATIN1");
  }
  // With no row before it, it is no header to skip.
  check_copy_refuses(options, dump("select 1 / (random() * 0)::int"));
}

TEST_CASE("a dump that is stopped on a full pipe still ends it", "[rowdump]") {
  const scratch_table scratch{"a text"};
  const std::string format = GENERATE("text", "csv", "binary");
  const std::string packing = GENERATE("none", "gzip", "zstd");
  const bool by_signal = packing != "gzip";
  CAPTURE(format, packing);
  const std::string fifo = scratch.directory / "fifo";
  const std::string go = scratch.directory / "go";
  REQUIRE(::mkfifo(fifo.c_str(), 0600) == 0);
  REQUIRE(::mkfifo(go.c_str(), 0600) == 0);
  // It reads nothing until rowdump has gone.
  process reader{{"bash", "-c", "exec <" + fifo + "; cat " + go + "; cat"}};
  arguments flags{
      "-F", format, "--compress", packing,
      "-o", fifo,   "-c",         "select md5(generate_series(1, 1e15::int8)::text) || E'\"\\n'"};
  if (!by_signal) flags.emplace_back("--timeout=3");
  process dumping{rowdump_command(flags)};
  if (by_signal) {
    REQUIRE(eventually([] {
      return answer(
                 "select count(*) from pg_stat_activity where application_name = 'rowdump' and "
                 "wait_event = 'ClientWrite'") == "1";
    }));
    dumping.signal(SIGTERM);
  }
  CHECK(dumping.wait().status == (by_signal ? 128 + SIGTERM : 1));
  write_file(go, "");
  std::string stream = reader.wait().out;
  if (packing != "none") stream = unpacked(packing, stream);
  CHECK(stream.ends_with(std::string{last_words} + '\n'));
  check_copy_refuses("format " + format, stream);
  if (format == "binary")
    CHECK(contains(copy_from_input("format binary", stream).err, "row field count is 8796"));
}

}  // namespace
}  // namespace pgflume::test
