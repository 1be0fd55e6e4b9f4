#include "tools/loading.hpp"

namespace pgflume::test {
namespace {

// Gives the rows of `t` after they went through JSON Lines, which rowload must detect.
std::string after_round_trip(const std::string& conninfo_extra = "") {
  const process_result dumped = rowdump({"-t", "t", "-F", "jsonl"}, conninfo_extra);
  check_ends(dumped, 0);
  check_ends(run(load_command({"-t", "t", "--truncate"}, conninfo_extra), {.input = dumped.out}), 0,
             "reading JSON Lines");
  return shared_server().copy_out("table t");
}

void check_comes_back(const std::string& sql, const std::string& types = "") {
  CAPTURE(sql);
  const scratch_table table{"", "drop table t;" + types + "create table t as " + sql};
  const std::string before = shared_server().copy_out("table t");
  CHECK(after_round_trip() == before);
  CHECK(after_round_trip("options='-c DateStyle=German -c TimeZone=Europe/Amsterdam'") == before);
}

TEST_CASE("JSON Lines brings back the edge values", "[input]") {
  for (const std::string name : {"ints", "floats", "numerics", "times", "texts"}) {
    check_comes_back("table edge." + name);
  }
  check_comes_back("select a, c, e, f, g, h, i, j, k, l from edge.others");
  check_comes_back("select from generate_series(1, 3)");
}

TEST_CASE("JSON Lines brings back arrays, composites and JSON at any depth", "[input]") {
  check_comes_back(R"(select '{{1,2},{3,null}}'::int[] a, '{NaN,1.50,1e-30}'::numeric[] b,
      array['{"k":  1e2, "k":"\u00e9"}', '"x"', '[[1]]', null]::json[] c, '"\\"'::json d,
      '{(1,2),(0,0);(3,4),(1,1)}'::box[] e, '1 2'::int2vector f, array['\x00'::bytea] g,
      array['0044-03-15 12:00 BC', 'infinity']::timestamptz[] h, '{t,f}'::bool[] i,
      array[row(1, array[row(2, '"\ ,'), row(null, ''), null]::edge.pair[], '"s"')::nest] j,
      array['{1,2}'::ints, '{3}'::ints] k, '{"a": 1}'::doc l, '{}'::text[] m, '{-0}'::float8[] n)",
                   "create domain ints as int[]; create domain doc as jsonb;"
                   "create type nest as (n int, gone int, pairs edge.pair[], d doc);"
                   "alter type nest drop attribute gone;");
  if (answer("select count(*) from pg_available_extensions where name = 'hstore'") == "0") {
    WARN("skipped: the server has no hstore");
    return;
  }
  check_comes_back(R"(select h, array[h] l from hstore(array['a"', '\', 'n', null]) h)",
                   "create extension hstore;");
}

TEST_CASE("JSON Lines brings back vectors, also inside other values", "[input]") {
  check_comes_back(R"(select o, i, array[o, '7', null] lo, array[i, '7'] li, array[o] one,
      row(o, i, array[o])::vectors c, array[row(o, i, null)::vectors] lc, o::oids d
      from (values ('1 4294967295'::oidvector, '-1 2'::int2vector), ('', ''), ('0', '0')) v (o, i))",
                   "create domain oids as oidvector;"
                   "create type vectors as (o oidvector, i int2vector, l oidvector[]);");
}

TEST_CASE("JSON Lines changes only a json value's white space", "[input]") {
  const scratch_table table{
      "a json, b json, c int[], d json[]",
      "insert into t values ('null', E' [1,\\n2] ', '[0:0]={7}', '{{1},{2}}')"};
  CHECK(after_round_trip() == "null\t[1, 2]\t[0:0]={7}\t{{1},{2}}\n");
}

TEST_CASE("dates in JSON Lines get no guess, and numbers no other reading", "[input]") {
  const scratch_table table{"a numeric, b date"};
  const std::string line = "{\"a\":1.234,\"b\":\"03/04/2024\"}\n";
  check_loads_nothing(table.load(line, {"-F", "jsonl"}), "--date-order");
  check_ends(table.load(line, {"-F", "jsonl", "--date-order", "dmy", "--decimal", "comma"}), 0);
  CHECK(rows_of_t() == "1.234,2024-04-03");
}

TEST_CASE("bad lines of JSON go to the reject file as they were read", "[input]") {
  const scratch_table table{"a int, b int[], c int default 9"};
  const std::string bad = "{\"a\":2,\n{\"a\":3,\"b\":[[1],[2,3]]}\r\n";
  const process_result ended =
      table.sift("{\"a\":1,\"b\":[1]}\n" + bad + "{\"a\":4}", {"-F", "jsonl"});
  check_ends(ended, 3, "line 3: column \"b\"");
  CHECK(table.rejects() == bad);
  CHECK(rows_of_t() == "1,{1},9\n4,,9");
}

}  // namespace
}  // namespace pgflume::test
