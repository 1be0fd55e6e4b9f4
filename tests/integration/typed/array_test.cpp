#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <pgflume/pgflume.hpp>

#include "integration/typed/both_formats.hpp"
#include "integration/typed/routes.hpp"

namespace pgflume::test {
namespace {

using ints = std::vector<int>;
using strings = std::vector<std::string>;
using nullable_strings = std::vector<std::optional<std::string>>;

TEST_CASE("random arrays go to the server and back", "[arrays]") {
  connection db{direct_or_pooled()};
  std::mt19937 random{20240608};
  const strings pieces{"\"", "\\", "{", "}", ",", ";", " ", "\n", "NULL", "null", "é", "a", "[1]="};
  for (int round = 0; round < 60; ++round) {
    nullable_strings texts(random() % 6);
    for (auto& text : texts) {
      if (random() % 5 == 0) continue;
      text.emplace();
      for (auto left = random() % 4; left != 0; --left) *text += pieces[random() % pieces.size()];
    }
    check_both_formats(db, {"select $1::text[]", texts}, texts);
    CHECK((db.fetch<std::optional<std::string>>({"select unnest($1::text[])", texts}) == texts));

    std::vector grid(1 + random() % 3, std::vector<std::optional<std::int64_t>>(1 + random() % 3));
    std::string printed;
    for (auto& line : grid) {
      printed += printed.empty() ? "{{" : ",{";
      for (auto& cell : line) {
        if (random() % 4 != 0) cell = static_cast<std::int32_t>(random());
        printed += (cell ? std::to_string(*cell) : "NULL") + ',';
      }
      printed.back() = '}';
    }
    check_both_formats(db, {"select $1", grid}, grid);
    check_both_formats(db, {"select $1::text", grid}, printed + '}');
  }
}

TEST_CASE("an array keeps its shape or is refused", "[arrays]") {
  connection db{direct_or_pooled()};
  check_both_formats(db, {"select $1", ints{}}, std::vector<ints>{});
  check_both_formats(db, {"select $1", std::vector{true, false}}, std::vector{true, false});
  check_both_formats(db, "select array[18446744073709551615]", std::vector{UINT64_MAX});
  check_both_formats(db, "select ('[0:1]={a,b}'::text[])[:]", strings{"a", "b"});
  check_both_formats(db, "select array['[1]'::jsonb]", strings{"[1]"});
  check_both_formats(db, "select null::int[]", std::optional<ints>{});
  check_both_formats(db, {"select 2 = any($1) and 'b' = any($2)", ints{1, 2}, strings{"b"}}, true);
  CHECK((db.fetch_value<strings>("select array[box '1,1,0,0', box '3,3,2,2']") ==
         strings{"(1,1),(0,0)", "(3,3),(2,2)"}));

  check_refused<ints>(db, "select '{{1},{2}}'::int[]", "2 dimensions, and the C++ type has 1");
  check_refused<std::vector<ints>>(db, "select array[1]", "1 dimension, and the C++ type has 2");
  check_refused<strings>(db, "select '[0:1]={a,b}'::text[]", "lower bound is not 1");
  check_refused<ints>(db, "select array[1, null]", "an element is NULL");
  check_refused<ints>(db, "select array[1e10::int8]", "out of the range");
  check_refused<ints, type_error>(db, "select array['1']", "(text[]) as std::vector<std::int32_t>");
  check_refused<strings, type_error>(db, "select '{}'::json", "cast");

  const auto refusal = [](const std::vector<ints>& grid) {
    return thrown_by<value_error>([&] { query{"select $1", grid}; });
  };
  CHECK(mentions(refusal({{1, 2}, {3}}), "parameter $1: the inner vectors differ in size"));
  CHECK(mentions(refusal({{}, {}}), "an inner vector is empty"));
}

TEST_CASE("domains read as their base type, and their arrays only as text", "[arrays]") {
  connection db{direct_or_pooled()};
  db.execute_script(
      "begin; create domain amount as int; create domain amounts as int[];"
      "create domain frame as box");
  check_both_formats(db, {"select $1::amount", 5}, 5);
  check_both_formats(db, {"select $1::amounts", ints{5}}, ints{5});
  check_refused<ints, type_error>(db, "select array[5::amount]", "cast");
  CHECK((db.fetch_value<strings>("select array[5::amount]") == strings{"5"}));
  CHECK(mentions(
      thrown_by<value_error>([&] { db.fetch_value<strings>("select array['1,1,0,0'::frame]"); }),
      "delimiter"));
  db.execute("rollback");
}

TEST_CASE("array text is parsed by character in every encoding", "[arrays]") {
  // Characters whose second byte is a backslash or a brace, and those of one and four bytes.
  using sample = std::pair<std::string, std::string>;
  const auto [encoding, code_points] = GENERATE(
      sample{"SJIS", "34920, 12508, 12510, 65393"}, sample{"SHIFT_JIS_2004", "34920, 12510, 65393"},
      sample{"BIG5", "21151, 35377"}, sample{"GBK", "20055, 20114"},
      sample{"GB18030", "20055, 128512"}, sample{"UHC", "44034"}, sample{"JOHAB", "44032, 20285"});
  connection db{shared_server().conninfo() + " client_encoding=" + encoding};
  const std::string elements = "select chr(c) || tail from unnest(array[" + code_points +
                               R"(]) c, unnest(array['', '\', '"', ' ']) tail order by c, tail)";
  INFO(encoding);
  CHECK((db.fetch_value<strings>("select array(" + elements + ')') ==
         db.fetch<std::string>(elements)));
}

TEST_CASE("an array parameter that SJIS would misread is refused", "[arrays]") {
  connection db{shared_server().conninfo() + " client_encoding=SJIS"};
  const strings harmless{"\x82\xa0", "a\\"};
  CHECK((db.fetch_value<strings>({"select $1::text[]", harmless}) == harmless));
  CHECK_THROWS_AS(db.execute({"select $1::text[]", strings{"\x95\\"}}), usage_error);
}

TEST_CASE("damaged values are refused within their bounds", "[arrays]") {
  connection db{shared_server().conninfo()};
  const auto format = GENERATE(wire_format::text, wire_format::binary);
  const result answer =
      db.fetch(query{"select '{{1,null},{30000,4.0}}'::numeric[]"}.with_result_formats({format}));
  const std::string_view whole = answer[0][0].bytes();
  // An allocation of the exact size lets a sanitizer see any read past the end.
  const auto refused = [&](const std::vector<char>& bytes) {
    try {
      detail::decoder<std::vector<std::vector<std::optional<int>>>>::decode(
          {bytes.data(), bytes.size()}, detail::value_source::of(answer.columns()[0]));
      return false;
    } catch (const value_error&) {
      return true;
    }
  };
  CHECK_FALSE(refused({whole.begin(), whole.end()}));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK(refused({whole.begin(), whole.begin() + size}));
    for (const char byte : {'\0', '\x7f', '\xff', '{', '"'}) {
      std::vector<char> changed{whole.begin(), whole.end()};
      changed[size] = byte;
      CHECK_NOTHROW(refused(changed));
    }
  }
  CHECK_THROWS_AS(codec<int>::from_binary("abc", codec<int>::type_oid), value_error);
  CHECK_THROWS_AS(codec<double>::from_binary("abcd", codec<double>::type_oid), value_error);
  CHECK_THROWS_AS(codec<bool>::from_binary("", codec<bool>::type_oid), value_error);
}

}  // namespace
}  // namespace pgflume::test
