#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include <pgflume/export.hpp>
#include <pgflume/pgflume.hpp>

#include "integration/export/exported.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/server.hpp"
#include "support/server_version.hpp"

namespace pgflume::test {
namespace {

constexpr file_format csv = file_format::csv;

std::string exported_as(connection& db, const std::string& sql, const format_options& format,
                        wire_mode wire = wire_mode::automatic) {
  return exported(db, sql, {.output = format, .wire = wire});
}

std::string written(const result& rows, const format_options& format) {
  collector sink;
  row_writer writer{sink, rows.columns(), format};
  for (const row_view row : rows) writer.write(row);
  writer.finish();
  return sink.all;
}

std::string copy_command(const std::string& sql, const format_options& options) {
  std::string command = "copy (" + sql + ") to stdout (format ";
  command += options.format == csv ? "csv" : "text";
  const auto add = [&](const char* name, const std::string& value) {
    command += std::string{", "} + name + " $v$" + value + "$v$";
  };
  if (options.header) command += ", header";
  if (options.delimiter) add("delimiter", {*options.delimiter});
  if (options.null) add("null", *options.null);
  if (options.quote) add("quote", {*options.quote});
  if (options.escape) add("escape", {*options.escape});
  if (options.force_quote_all) command += ", force_quote *";
  if (!options.force_quote.empty()) command += ", force_quote (" + options.force_quote[0] + ')';
  return command + ')';
}

void check_equals_copy(connection& db, const std::string& sql, const format_options& options,
                       const std::string& conninfo_extra = "") {
  const std::string command = copy_command(sql, options);
  CAPTURE(command, conninfo_extra);
  const std::string expected = shared_server().psql(command, conninfo_extra);
  CHECK((exported_as(db, sql, options, wire_mode::automatic) == expected));
  CHECK((exported_as(db, sql, options, wire_mode::text) == expected));
  CHECK((exported_as(db, sql, options, wire_mode::copy) == expected));
  CHECK((written(db.fetch(sql), options) == expected));
}

std::vector<std::string> edge_tables(connection& db) {
  std::vector<std::string> names;
  db.for_each("select 'edge.' || quote_ident(tablename) from pg_tables where schemaname = 'edge'",
              [&](std::string_view name) { names.emplace_back(name); });
  REQUIRE(names.size() > 5);
  return names;
}

TEST_CASE("edge values equal COPY in text and CSV", "[export_format]") {
  connection db{shared_server().conninfo()};
  std::vector<std::string> queries{
      "select from generate_series(1, 3)", "select 1 as a where false", R"(select '\.' as "\.")",
      "select 1 as a, 2 as a", "select 0 as a, repeat('x', 300000), repeat('y', 300000) || '\",-'"};
  for (const std::string& table : edge_tables(db)) queries.push_back("table " + table);
  for (const std::string& sql : queries) {
    check_equals_copy(db, sql, {.header = copies_text_header(), .delimiter = '-', .null = "0"});
    check_equals_copy(db, sql, {.format = csv, .header = true});
    check_equals_copy(db, sql, {.format = csv, .delimiter = '.', .null = "0", .escape = '\\'});
  }
  check_equals_copy(db, "select 1 as a, 2 as a", {.format = csv, .force_quote = {"a"}});
}

TEST_CASE("random options are refused as COPY refuses them, or give its bytes", "[export_format]") {
  connection db{shared_server().conninfo()};
  db.execute("select setseed(0.25)");
  db.execute(R"(create table random_strings as select n - 20 as a, n / 7::float8 as "b,-",
      date '2000-01-01' + n as c, n % 2 = 0 as d,
      (select string_agg(substr(E'\t\n\r\b\\",|;-.:0tN ''\x01é' || repeat('x', n % 4 * 40),
                                1 + (random() * (18 + n % 4 * 40))::int, 1), '' order by i)
       from generate_series(1, n % 80) i) as "e""" from generate_series(1, 300) n)");
  std::mt19937 random{20240302};
  const auto sometimes = [&](unsigned in_eight) { return random() % 8 < in_eight; };
  const auto byte = [&] { return "\t\n\b\\\",|;-.:0tN '\x01"[random() % 17]; };
  int accepted = 0;
  for (int round = 0; round < 100; ++round) {
    format_options options{.format = sometimes(5) ? csv : file_format::text,
                           .header = sometimes(4)};
    if (options.format != csv && !copies_text_header()) options.header = false;
    const unsigned csv_odds = options.format == csv ? 3 : round % 4 == 0;
    if (sometimes(6)) options.delimiter = byte();
    if (sometimes(4)) options.null = sometimes(2) ? std::string{} : std::string{byte()};
    if (sometimes(csv_odds)) options.quote = byte();
    if (sometimes(csv_odds)) options.escape = byte();
    if (sometimes(csv_odds)) options.force_quote = {sometimes(7) ? "c" : "missing"};
    options.force_quote_all = options.force_quote.empty() && sometimes(csv_odds) && sometimes(4);
    const std::string probe = copy_command("select 1 as c", options);
    CAPTURE(probe);
    try {
      exported_as(db, "select 1 as c", options);
    } catch (const usage_error&) {
      CHECK_THROWS(shared_server().psql(probe));
      continue;
    }
    ++accepted;
    check_equals_copy(db, "table random_strings", options);
  }
  CHECK(accepted > 40);
  db.execute("drop table random_strings");
}

TEST_CASE("ASCII inside a character is neither escaped nor quoted", "[export_format]") {
  // In these encodings the characters end in a backslash, a bar or a digit.
  for (const auto& [encoding, text] :
       {std::pair{"SJIS", R"(U&'\8868\30DD')"}, std::pair{"GB18030", R"(U&'\4E57\4E85\00C0')"}}) {
    const std::string extra = std::string{"client_encoding="} + encoding;
    connection db{shared_server().conninfo() + ' ' + extra};
    const std::string sql =
        std::string{"select t, t || '\\|', 1, repeat(t, 90000) from (select "} + text + " as t) s";
    check_equals_copy(db, sql, {.delimiter = '|'}, extra);
    check_equals_copy(db, sql, {.format = csv, .delimiter = '|', .escape = '\\'}, extra);
    check_equals_copy(db, sql, {.format = csv, .delimiter = '0', .quote = '\\'}, extra);
    const auto error = thrown_by<usage_error>(
        [&] { exported_as(db, "select 1", {.format = csv, .spreadsheet = true}); });
    CHECK(mentions(error, encoding));
  }
}

TEST_CASE("a spreadsheet keeps formulas as text and numbers as numbers", "[export_format]") {
  connection db{shared_server().conninfo()};
  const std::string sql = R"(select '=1+1' as "=a", '+x' b, '-2' c, '@"' d, E'\tx' e, E'\rx' f,
      'a=b' g, -2 h, -1.5 i, '-inf'::float8 j, interval '-1 day' k, null l, U&'\FF1D' m)";
  for (const wire_mode wire : {wire_mode::automatic, wire_mode::text}) {
    CHECK(exported_as(db, sql, {.format = csv, .header = true, .spreadsheet = true}, wire) ==
          "\ufeff\"'=a\",b,c,d,e,f,g,h,i,j,k,l,m\n"
          "\"'=1+1\",\"'+x\",\"'-2\",\"'@\"\"\",\"'\tx\",\"'\rx\",a=b,-2,-1.5,\"'-Infinity\","
          "\"'-1 days\",,\"'\uff1d\"\n");
  }
}

TEST_CASE("the server loads a binary file as it is", "[export_format]") {
  connection db{shared_server().conninfo()};
  for (const std::string& table : edge_tables(db)) {
    CAPTURE(table);
    const std::string sql = "table " + table;
    const format_options binary{.format = file_format::binary};
    const std::vector<wire_format> formats(db.fetch(sql).columns().size(), wire_format::binary);
    for (const std::string& bytes :
         {exported_as(db, sql, binary),
          written(db.fetch(query{sql}.with_result_formats(formats)), binary)}) {
      CHECK(bytes.substr(19, 7) == "pgflume");
      db.execute("create temp table loaded (like " + table + ')');
      db.execute("copy loaded from '" + shared_server().add_file("rows.bin", bytes).string() +
                 "' (format binary)");
      CHECK(exported_as(db, "table loaded", {}) == shared_server().copy_out(sql));
      db.execute("drop table loaded");
    }
  }
}

TEST_CASE("a row writer keeps to the columns that it was given", "[export_format]") {
  connection db{shared_server().conninfo()};
  const result one = db.fetch("select 1 as a, date '2024-02-29' as b");
  const result other = db.fetch("select 1");
  const result custom = db.fetch("select 'ok'::edge.mood");
  CHECK(written(one, {.format = file_format::jsonl}) == "{\"a\":1,\"b\":\"2024-02-29\"}\n");
  CHECK_THROWS_AS(written(custom, {.format = file_format::jsonl}), usage_error);
  CHECK_THROWS_AS(written(one, {.format = file_format::binary}), usage_error);
  collector sink;
  row_writer writer{sink, one.columns(), {.format = csv}};
  writer.write(one[0]);
  CHECK_THROWS_AS(writer.write(other[0]), usage_error);
  writer.finish();
  CHECK_THROWS_AS(writer.write(one[0]), usage_error);
  CHECK(sink.all == "1,2024-02-29\n");
}

}  // namespace
}  // namespace pgflume::test
