// Values that the server works out ahead of a binary COPY are those of the plain statement.

#include <string>

#include "tools/loading.hpp"

namespace pgflume::test {
namespace {

constexpr const char* notes_its_statement = ", sent_by text default current_query()";

std::string rows_sent_by(const std::string& pattern) {
  return answer("select count(*) from t where sent_by like '" + pattern + "'");
}

// Makes the table `model`, with six columns that are slow to read as text, and gives its CSV.
std::string model_of(int rows, const std::string& value) {
  shared_server().psql(
      "create table model as select i as id, timestamptz '2024-01-01Z' + i * interval '1s' as at, "
      "i / 7.0::float8 as x, md5(i::text)::uuid as u, date '2024-01-01' + i as d, i * 0.25 as n, i "
      "/ 3.0::float8 as y, " +
      value + " as v from generate_series(1, " + std::to_string(rows) + ") i");
  return copy_with("format csv, header", "table model");
}

std::string rows_unlike(const std::string& wanted) {
  return answer(
      "select count(*) from t full join model m using (id) where (t.at, t.x, t.u, t.d, t.n, t.y, " +
      std::string{"t.v::text) is distinct from (m.at, m.x, m.u, m.d, m.n, m.y, ("} + wanted +
      ")::text)");
}

std::string columns_with(const std::string& type) {
  return "id int primary key, at timestamptz, x float8, u uuid, d date, n numeric, y float8, v " +
         type + notes_its_statement;
}

constexpr const char* odd_queries =
    R"((array[null, 'NULL', 'é:*A', $$'a\\b {,}'$$, 'n' || i])[i % 5 + 1]::tsquery)";

TEST_CASE("a type without a converter leaves the other columns binary", "[server values]") {
  const auto [rows, flag, binary_rows] = GENERATE(table<int, std::string, int>(
      {{10, "--truncate", 0}, {5'000, "--truncate", 5'000}, {5'000, "--wire=text", 0}}));
  CAPTURE(rows, flag);
  const scratch_table scratch{columns_with("tsquery")};
  const std::string csv = model_of(rows, odd_queries);
  check_ends(scratch.load(csv, {flag, "--backslashes=keep"}), 0);
  CHECK(rows_unlike("m.v") == "0");
  CHECK(rows_sent_by("copy%binary%") == std::to_string(binary_rows));

  shared_server().psql("update t set v = 'old' where id % 2 = 0");
  check_ends(scratch.load(csv, {"--on-conflict=update", "--backslashes=keep"}), 0,
             rows == 10 ? " 5 updated" : " 2,500 updated");
  CHECK(rows_unlike("m.v") == "0");
}

TEST_CASE("the server's values stay with their records across statements", "[server values]") {
  const bool is_computed = GENERATE(false, true);
  const scratch_table scratch{columns_with(is_computed ? "text" : "pg_lsn")};
  std::string csv = model_of(100'000, "'a/0'::pg_lsn + i");
  // Only the server reads a number with a space before it, so a run of text interrupts the binary.
  csv.insert(csv.find("\n3000,") + 1, " ");
  check_ends(scratch.load(csv, {is_computed ? "--set=v=lower(v)" : "--wire=auto"}), 0);
  CHECK(rows_unlike(is_computed ? "lower(m.v::text)" : "m.v") == "0");
  CHECK(std::stoi(rows_sent_by("copy%binary%")) > 90'000);
}

TEST_CASE("an expression sees one statement at any size", "[server values]") {
  const std::string value =
      GENERATE("statement_timestamp()", "t_has_rows()", "(select count(*) from t)");
  const int rows = GENERATE(3, 100'000);
  const std::string route = GENERATE("plain", "jobs", "rejects");
  CAPTURE(value, rows, route);
  const scratch_table scratch{"id int primary key, v text"};
  shared_server().psql(
      "create or replace function t_has_rows() returns bool stable language plpgsql as "
      "'begin return (select true from t where id = 1); end' set enable_seqscan = off");
  const std::string csv = copy_with(
      "format csv, header", "select i as id, repeat('x', 100) as v from generate_series(1, " +
                                std::to_string(rows) + ") i");
  const std::string set = "--set=v=concat(v, " + value + ')';
  if (route != "rejects") {
    check_ends(scratch.load(csv, {set, route == "jobs" ? "-j2" : "-j1"}), 0);
  } else if (value.starts_with("(select")) {
    return check_loads_nothing(scratch.sift(csv, {set}), "it would see some of the new rows");
  } else {
    check_ends(scratch.sift(csv + "2,taken\nbad,id\n", {set}), 3, "2 rejected");
  }
  CHECK(answer("select count(distinct v) || ' ' || count(*) from t") ==
        "1 " + std::to_string(rows));
}

TEST_CASE("a value that its binary form would not give back goes as text", "[server values]") {
  const std::string odd = GENERATE("", "a & !bb | ccc");
  const scratch_table scratch{columns_with("tsquery")};
  const std::string csv =
      model_of(5'000, "(case i when 4000 then '" + odd + "' else 'a' end)::tsquery");
  check_ends(scratch.load(csv), 0);
  CHECK(answer("select count(*) from t join model m using (id) "
               "where record_image_eq(row(t.v), row(m.v))") == "5000");
}

TEST_CASE("a bad value of a type without a converter is named, or set aside", "[server values]") {
  const int rows = GENERATE(10, 5'000);
  const std::string bad = GENERATE("a &", "forbidden");
  CAPTURE(rows, bad);
  const scratch_table scratch{columns_with("tsquery"),
                              "create domain allowed as tsquery check (value <> 'forbidden');"
                              "alter table t alter v type allowed"};
  const std::string csv = model_of(rows, "case i when 7 then '" + bad + "' else 'a' end");
  check_loads_nothing(scratch.load(csv), "line 8: column \"v\", value \"" + bad + '"');
  check_ends(scratch.sift(csv), 3, "9 loaded, 1 rejected");
  CHECK(contains(scratch.rejects(), bad));
}

TEST_CASE("a table with little to gain from binary stays text", "[server values]") {
  const scratch_table scratch{std::string{"id int, v tsquery"} + notes_its_statement};
  check_ends(scratch.load("id,v\n" + numbered(1, 5'000)), 0);
  CHECK(rows_sent_by("copy%text%") == "5000");
}

TEST_CASE("a computed value is the same by COPY as by INSERT", "[server values]") {
  const auto [type, expression, is_copied] = GENERATE(table<std::string, std::string, bool>({
      {"text", R"(upper(v) || '\"é{' -- a note)", true},
      {"char(9)", "coalesce(v, 'none') || '         '", true},
      {"numeric(8, 1)", "length(v) / 3.0", true},
      {"text[]", "array[v, null, 'NULL']", false},
      {"text", "'é'", true},
      {"text", "(select v)", false},
      {"text", "case when v is not null and random() < 2 then v end", false},
      {"xml", "xmlelement(name a, v)", false},
  }));
  const int rows = GENERATE(10, 3'000);
  CAPTURE(type, expression, rows);
  const scratch_table scratch{columns_with(type)};
  const std::string csv =
      model_of(rows, R"((array[null, '', 'NULL', ' a"\', i::text])[i % 5 + 1])");
  shared_server().psql("create table wanted (id int, v " + type +
                       "); insert into wanted select id, " + expression + "\n from model");
  check_ends(scratch.load(csv, {"--set=v=" + expression}), 0);
  CHECK(rows_unlike("select v from wanted w where w.id = m.id") == "0");
  CHECK(rows_sent_by("copy%") == (is_copied && rows > 10 ? "3000" : "0"));
}

TEST_CASE("a computed value fails in the same words at every size", "[server values]") {
  const std::string expression = GENERATE("v || '!'", "(1 / (length(v) - 3))::text");
  const auto failure = [&](int rows) {
    const scratch_table scratch{"id int, v varchar(3)"};
    const std::string csv = "id,v\n" + numbered(1, 4) + "5,abc\n" + numbered(6, rows);
    const process_result ended = scratch.load(csv, {"--set=v=" + expression});
    check_loads_nothing(ended, "line 6");
    check_ends(scratch.sift(csv, {"--set=v=" + expression}), 3, "1 rejected");
    CHECK(count_of_t() == std::to_string(rows - 1));
    return ended.err.substr(ended.err.rfind("line 6"));
  };
  CHECK(failure(5'000) == failure(10));
}

TEST_CASE("a volatile expression takes turns with the defaults", "[server values]") {
  const scratch_table scratch{"id int, n serial, m int"};
  check_ends(scratch.load("id\n" + numbered(1, 3'000, ""), {"--set=m=nextval('t_n_seq')"}), 0);
  CHECK(answer("select count(*) from t where abs(m - n) = 1") == "3000");
}

TEST_CASE("huge computed values stay in the server", "[server values]") {
  const scratch_table scratch{std::string{"id int, v text"} + notes_its_statement};
  check_ends(scratch.load("id,v\n" + numbered(1, 3'000), {"--set=v=repeat(v, 10000)"}), 0);
  CHECK(answer("select sum(length(v)) from t where sent_by like 'insert%'") == "30000000");
}

TEST_CASE("an error about a constant gives no advice on a field", "[server values]") {
  const scratch_table scratch{"id int, v varchar(1)"};
  for (const char* constant : {"--set=v='abc'", "--set=v='NA'"}) {
    const process_result ended = scratch.load("id\n1\n", {constant});
    check_loads_nothing(ended, "too long");
    CHECK(contains(ended.err, "comes from --set, not from the input"));
    CHECK(!contains(ended.err, ", give "));
  }
}

}  // namespace
}  // namespace pgflume::test
