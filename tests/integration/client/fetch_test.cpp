#include <algorithm>
#include <map>
#include <vector>

#include "integration/client/modes.hpp"
#include "support/copy_text.hpp"
#include "support/errors.hpp"
#include "support/messages.hpp"

namespace pgflume::test {
namespace {

static_assert(std::random_access_iterator<result::iterator>);
static_assert(std::forward_iterator<row_view::iterator>);
static_assert(std::input_iterator<row_range<row>::iterator>);
static_assert(!std::is_convertible_v<row_view, row>);

std::string as_copy_text(connection& db, mode way, const query& statement) {
  std::string text;
  read_all(db, way, statement, [&](row_view row) { text += copy_line(row); });
  return text;
}

TEST_CASE("every mode on every route equals the server's COPY") {
  static const auto oracle = [] {
    std::map<std::string, std::string> outputs;
    for (const std::string sql :
         {"table edge.ints", "table edge.floats", "table edge.numerics", "table edge.times",
          "table edge.texts", "table edge.lone", "table edge.others", "select 'a', ''",
          "select 'a', null", "select ''", "select null", "select from generate_series(1, 3)",
          "select 1 as a where false", "select 1 as a, 2 as a", "values (1)",
          "select makeaclitem(0, 10, 'SELECT', false)",
          "select i, nullif(repeat(md5(i::text), i % 7), '') from generate_series(1, 9000) i",
          "select repeat(chr(96 + i), 90000 * (i % 4) * i) from generate_series(1, 5) i"}) {
      outputs[sql] = shared_server().copy_out(sql);
    }
    return outputs;
  }();
  connection db{shared_server().conninfo(EVERY_ROUTE)};
  const mode way = EVERY_MODE;
  for (const auto& [sql, expected] : oracle) {
    INFO(sql);
    CHECK((as_copy_text(db, way, sql) == expected));
  }
}

TEST_CASE("statements that COPY cannot wrap return rows like any other") {
  connection db{shared_server().conninfo()};
  const mode way = EVERY_MODE;
  db.execute("create temp table t (a int)");
  CHECK(as_copy_text(db, way, "select 1;") == "1\n");
  CHECK(as_copy_text(db, way, "select 1 -- note") == "1\n");
  CHECK(as_copy_text(db, way, "insert into t values (7), (8) returning a") == "7\n8\n");
  CHECK(as_copy_text(db, way, "explain select 1") == shared_server().psql("explain select 1"));
  CHECK(as_copy_text(db, way, "show all").find("\nwork_mem\t") != std::string::npos);
  CHECK(as_copy_text(db, way, "delete from t").empty());
  CHECK(as_copy_text(db, way, "SELECT 1 into temp made").empty());
  CHECK(as_copy_text(db, way, "").empty());
}

TEST_CASE("columns are described even with no rows") {
  connection db{shared_server().conninfo()};
  const query none{"select 1 as a, 'x'::varchar(5) as \"B b\" where false"};
  const auto check = [](const column_list& columns) {
    REQUIRE(columns.size() == 2);
    CHECK(columns[0].name() == "a");
    CHECK(columns[0].type_oid() == 23);
    CHECK(columns[1].type_modifier() == 5 + 4);
    CHECK(columns[1].format() == wire_format::text);
    CHECK(columns.index_of("B b") == 1);
  };
  check(db.fetch(none).columns());
  check(db.rows(none).columns());
  check(db.stream(none).columns());
  check(db.batches(none).columns());
  check(db.describe(none).value());
  CHECK_FALSE(db.describe("create table never_made ()"));
  CHECK(first_field(db, "select to_regclass('never_made') is null") == "t");
}

TEST_CASE("fields are found by position and by name, and a bad look-up says why") {
  connection db{shared_server().conninfo()};
  const result all = db.fetch("select 1 as a, 2 as a, null as n, i from generate_series(5, 7) i");
  CHECK(all[2]["i"].bytes() == "7");
  CHECK(all[2].index() == 2);
  CHECK(all[0][1].bytes() == "2");
  CHECK(all[0]["n"].is_null());
  CHECK(mentions(thrown_by<usage_error>([&] { all[0]["a"]; }), "ambiguous"));
  CHECK(mentions(thrown_by<usage_error>([&] { all[0]["z"]; }), "no column named \"z\""));
  CHECK_THROWS_AS(all[0][4], usage_error);
  CHECK_THROWS_AS(all[3], usage_error);
}

TEST_CASE("results and owned rows outlive later queries and their connection") {
  const query many{"select i, repeat('x', i % 300) from generate_series(0, 19999) i"};
  result all;
  std::vector<row> kept;
  {
    connection db{shared_server().conninfo()};
    all = db.fetch(many);
    for (row owned : db.rows(many)) kept.push_back(std::move(owned));
    db.for_each("select 'copied'", [&](row_view view) { kept.emplace_back(view); });
    db.execute("select repeat('y', 1000) from generate_series(1, 1000)");
  }
  REQUIRE(all.size() == 20000);
  CHECK(row{kept.back()}[0].bytes() == "copied");
  CHECK(std::all_of(all.begin(), all.end(), [&](row_view view) {
    const fields expected{std::to_string(view.index()), std::string(view.index() % 300, 'x')};
    return fields_of(view) == expected && fields_of(kept[view.index()].view()) == expected;
  }));
}

TEST_CASE("the summary counts rows returned or changed") {
  connection db{shared_server().conninfo()};
  CHECK(db.execute("create temp table t (a int)").command == "CREATE TABLE");
  const summary inserted = db.execute("insert into t select generate_series(1, 5)");
  CHECK(inserted.command == "INSERT");
  CHECK(inserted.rows == 5);
  CHECK(db.fetch("table t").summary().rows == 5);
  CHECK(db.for_each("show work_mem", [](row_view) {}).rows == 1);
}

TEST_CASE("text parameters stay text, and binary can be asked for by column") {
  connection db{shared_server().conninfo(EVERY_ROUTE)};
  const std::string awkward = "'); drop table x; --\\" + std::string(3'000'000, 'z');
  CHECK((first_field(db, {"select $1", awkward}) == awkward));
  const result mixed =
      db.fetch(query{"select 1, 1"}.with_result_formats({wire_format::binary, wire_format::text}));
  CHECK(fields_of(mixed[0]) == fields{big_endian(1), "1"});
  CHECK(mixed.columns()[0].format() == wire_format::binary);
}

TEST_CASE("a field of 700 MB arrives whole, and one that the server cannot print is an error",
          "[huge]") {
  connection db{shared_server().conninfo()};
  std::size_t size = 0;
  db.for_each("select repeat(repeat('x', 999999) || 'y', 700)", [&](row_view row) {
    const std::string_view bytes = row[0].bytes();
    size = bytes.size();
    for (std::size_t at = 0; at < size; at += 1'000'000)
      REQUIRE(bytes.find('y', at) == at + 999'999);
  });
  CHECK(size == 700'000'000);
  CHECK_THROWS_AS(db.fetch("select repeat(repeat('x', 1000000), 540)::bytea"), server_error);
  CHECK(first_field(db, "select 1") == "1");
}

}  // namespace
}  // namespace pgflume::test
