// A caller who catches an export's error cannot publish what it left.

#include <unistd.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include <pgflume/arrow_export.hpp>
#include <pgflume/output_file.hpp>
#include <pgflume/row_writer.hpp>

#include "integration/export/exported.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

class batch_marker final : public arrow_encoder {
 public:
  explicit batch_marker(byte_sink& sink) : sink_(sink) {}
  void write(ArrowArray& /*batch*/) override { sink_.write("batch\n"); }
  void finish() override { sink_.write("end\n"); }

 private:
  byte_sink& sink_;
};

enum class call { query, table, query_as_arrow, table_as_arrow };

struct variation {
  std::string table = "counting";
  std::string login{};
  std::optional<char> quote{};
  std::optional<std::chrono::milliseconds> timeout{};
};

void export_by(call chosen, const std::string& condition, byte_sink& sink,
               const variation& given = {}) {
  const connector connect = [&] { return connection{shared_server().conninfo() + given.login}; };
  connection db{shared_server().conninfo()};
  db.execute_script("create or replace view counting as select generate_series(1, 50000) as n");
  const query statement{"select n from " + given.table + " where " + condition};
  const table_selection table{given.table, {}, condition};
  const arrow_output arrow{
      [](ArrowSchema& /*schema*/, byte_sink& to) { return std::make_unique<batch_marker>(to); }};
  table_export_options options{.each = {{.quote = given.quote}}, .timeout = given.timeout};
  if (chosen == call::query) export_query(db, statement, sink, options.each);
  if (chosen == call::table) export_table(connect, table, sink, options);
  options.each.output.format = file_format::arrow;
  if (chosen == call::query_as_arrow)
    export_query_as_arrow(db, statement, sink, arrow, options.each);
  if (chosen == call::table_as_arrow) export_table_as_arrow(connect, table, sink, arrow, options);
}

TEST_CASE("the output of an export that failed midway cannot be committed", "[export]") {
  const call chosen =
      GENERATE(call::query, call::table, call::query_as_arrow, call::table_as_arrow);
  CAPTURE(chosen);
  const std::string fails_late = "1 / (n - 49000) < 2";
  const temp_directory directory;
  write_file(directory / "out", "old");
  output_file file{directory / "out"};

  SECTION("in a file, even after a second try") {
    CHECK_THROWS_AS(export_by(chosen, fails_late, file), server_error);
    export_by(chosen, "n = 1", file);
    CHECK_THROWS_AS(file.commit(), usage_error);
    CHECK(read_file(directory / "out") == "old");
  }
  SECTION("behind a compressor") {
    compressing_sink packed{file, compression::gzip};
    CHECK_THROWS_AS(export_by(chosen, fails_late, packed), server_error);
    CHECK_THROWS_AS(packed.finish(), usage_error);
    CHECK_THROWS_AS(file.commit(), usage_error);
  }
  SECTION("unlike that of one that succeeded") {
    export_by(chosen, "n = 1", file);
    file.commit();
    const bool is_text = chosen == call::query || chosen == call::table;
    CHECK(read_file(directory / "out") == (is_text ? "1\n" : "batch\nend\n"));
  }
}

TEST_CASE("a refused export writes nothing, and its output cannot be committed", "[export]") {
  const call chosen =
      GENERATE(call::query, call::table, call::query_as_arrow, call::table_as_arrow);
  CAPTURE(chosen);
  const temp_directory directory;
  output_file file{directory / "out"};
  SECTION("bad SQL") { CHECK_THROWS_AS(export_by(chosen, "no_such_column", file), server_error); }
  SECTION("an unknown table") {
    CHECK_THROWS_AS(export_by(chosen, "true", file, {.table = "nowhere"}), server_error);
  }
  SECTION("bad options") {
    CHECK_THROWS_AS(export_by(chosen, "true", file, {.quote = '!'}), usage_error);
  }
  if (chosen == call::table || chosen == call::table_as_arrow) {
    SECTION("a connector that fails") {
      CHECK_THROWS_AS(export_by(chosen, "true", file, {.login = " dbname=nowhere"}), connect_error);
    }
  }
  CHECK(::lseek(file.native_handle(), 0, SEEK_END) == 0);
  CHECK_THROWS_AS(file.commit(), usage_error);
}

TEST_CASE("a table export ends at its timeout", "[export]") {
  using namespace std::chrono_literals;
  const call chosen = GENERATE(call::table, call::table_as_arrow);
  CAPTURE(chosen);
  collector sink;
  SECTION("in a query") {
    const auto limit = GENERATE(0ms, 1ms, 200ms);
    CHECK_THROWS_AS(export_by(chosen, "pg_sleep(n) is null", sink, {.timeout = limit}),
                    timeout_error);
  }
  SECTION("but not before") {
    export_by(chosen, "n = 1", sink, {.timeout = std::chrono::milliseconds::max()});
    CHECK(sink.all == (chosen == call::table ? "1\n" : "batch\nend\n"));
  }
}

TEST_CASE("any sink gets the ending of a failed export or row_writer", "[export]") {
  collector sink;
  SECTION("an export") {
    CHECK_THROWS_AS(export_by(GENERATE(call::query, call::table), "1 / (n - 49000) < 2", sink),
                    server_error);
  }
  SECTION("a row_writer") {
    const auto write_rows = [&] {
      connection db{shared_server().conninfo()};
      row_writer writer{sink};
      for (const batch_view rows :
           db.batches("select 1 / (n - 49000) from generate_series(1, 50000) n"))
        writer.write(rows);
    };
    CHECK_THROWS_AS(write_rows(), server_error);
  }
  CHECK(sink.all.ends_with("pgflume: the dump failed here\n"));
}

}  // namespace
}  // namespace pgflume::test
