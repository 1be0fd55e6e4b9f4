#include "session/sql_shape.hpp"

#include <string>

#include "support/catch.hpp"

namespace pgflume::session {
namespace {

TEST_CASE("only the semicolons around a statement are removed", "[sql_shape]") {
  const std::string statement =
      GENERATE("select 1", "select ';--', \";\"", "select 'a'';'", "select E'\\';', e''';'",
               "select $$;$$, $a$ $$; $a$", "select $1, a$b$ /* ; /* ; */ ; */", "select 1 -- ;\n",
               "select date';'", "(values (1))");
  CHECK(without_semicolons(statement) == statement);
  CHECK(without_semicolons(statement + "; -- done") == statement);
  CHECK(without_semicolons(";;" + statement + ";;") == statement);
  CHECK(is_subquery(statement));
}

TEST_CASE("unfinished quotes and comments end with the text", "[sql_shape]") {
  const std::string sql = GENERATE("", "$", "$$", "$a$", "'", "e'", "e'\\", "/*", "--", "\"");
  CHECK(without_semicolons(sql) == sql);
  CHECK_FALSE(is_client_copy(sql));
}

}  // namespace
}  // namespace pgflume::session
