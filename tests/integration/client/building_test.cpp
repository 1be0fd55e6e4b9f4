#include <pgflume/pgflume.hpp>

#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

TEST_CASE("append numbers a clause's parameters", "[building]") {
  connection db{shared_server().conninfo()};
  query built{"select $1::text -- $9", "a"};
  built.append("|| $2 || $1 || '$1' || $2", "b", "c").append("|| $q$ $1$q$ /* $3 */");
  built.append({"|| e'\\'$1' || $1 as \"$1\", 1 as a$1", "d"});
  CHECK(built.sql() ==
        "select $1::text -- $9\n|| $3 || $2 || '$1' || $3 || $q$ $1$q$ /* $3 */ || e'\\'$1' || $4 "
        "as \"$1\", 1 as a$1");
  CHECK(db.fetch(built)[0][0].bytes() == "acb$1c $1'$1d");

  const std::string before = built.sql();
  CHECK_THROWS_AS(built.append("where $2", true), usage_error);
  CHECK_THROWS_AS(built.append("where $1"), usage_error);
  CHECK(built.sql() == before);
  CHECK_THROWS_AS(query{"select $1"}.append(", $1", 1), usage_error);
  CHECK_THROWS_AS(db.prepare("select 1")().append(", 2"), usage_error);

  query sum{"select 0"};
  for (int number = 1; number <= 120; ++number) sum.append("+ $1", number);
  CHECK(db.fetch_value<int>(sum) == 7260);
}

TEST_CASE("a quoted literal is its text, under any setting and encoding", "[building]") {
  const bool is_japanese = GENERATE(false, true);
  connection db{shared_server().conninfo() + (is_japanese ? " client_encoding=SJIS" : "")};
  db.execute(std::string{"set standard_conforming_strings = "} + GENERATE("on", "off"));
  std::vector<std::string> texts{"",      "it's", "'; select 1 --", "\\",  "\\'",
                                 "$q$\\", "\\$q", "\\$qq$ $q$",     "\\$", "a\nb"};
  if (is_japanese) texts.emplace_back("\x95\x5c'");
  for (const std::string& text : texts)
    CHECK(db.fetch_value<std::string>("select" + quote_literal(text)) == text);
  CHECK_THROWS_AS(quote_literal(std::string_view{"\0", 1}), usage_error);
}

TEST_CASE("a repeated statement's columns follow the session's encoding", "[building]") {
  connection db{shared_server().conninfo()};
  for (const char* encoding : {"UTF8", "UTF8", "LATIN1"}) {
    db.execute("set client_encoding = " + quote_literal(encoding));
    CHECK(db.fetch("select 1").columns()[0].encoding() == encoding);
  }
}

}  // namespace
}  // namespace pgflume::test
