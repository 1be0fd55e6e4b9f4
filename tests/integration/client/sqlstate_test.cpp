// The names of <pgflume/sqlstate.hpp> against the server's own.

#include <map>
#include <regex>
#include <sstream>
#include <string>

#include <pgflume/connection.hpp>
#include <pgflume/sqlstate.hpp>

#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

/// Each code of the header, with its name less any suffix that tells two namesakes apart.
std::map<std::string, std::string> header_conditions() {
  const std::string header = read_file(source_path("include/pgflume/sqlstate.hpp"));
  const std::regex constant{R"re(view\s+(\w+?)(_warning|_in_external_routine)? =\s+"(\w{5})")re"};
  std::map<std::string, std::string> names;
  for (std::sregex_iterator next{header.begin(), header.end(), constant}, end; next != end;
       ++next) {
    CHECK(names.emplace(next->str(3), next->str(1)).second);
  }
  return names;
}

TEST_CASE("each SQLSTATE of the server has its name in the header", "[sqlstate]") {
  connection db{shared_server().conninfo()};
  std::map<std::string, std::string> names = header_conditions();
  const bool is_newer_than_header =
      db.fetch_value<bool>("select current_setting('server_version_num')::int >= 190000");
  std::istringstream table{db.fetch_value<std::string>(
      "select pg_read_file(setting || '/errcodes.txt') from pg_config where name = 'SHAREDIR'")};

  int compared = 0;
  for (std::string line; std::getline(table, line);) {
    std::string code;
    std::string kind;
    std::string macro;
    std::string name;
    std::istringstream{line} >> code >> kind >> macro >> name;
    if (line.starts_with('#') || !macro.starts_with("ERRCODE_") || name.empty()) continue;
    if (is_newer_than_header && !names.contains(code)) continue;
    CAPTURE(code);
    CHECK(names[code] == name);
    ++compared;
    // PL/pgSQL has no condition for a warning, or for success.
    if (kind != "E") continue;
    CHECK_NOTHROW(db.execute("do $$ begin raise sqlstate '" + code + "'; exception when " +
                             names[code] + " then null; end $$"));
  }
  CHECK(compared > 240);
}

TEST_CASE("an error is told by its SQLSTATE's name, or by its class", "[sqlstate]") {
  connection db{shared_server().conninfo()};
  db.execute("create temp table once (id int primary key)");
  const auto error =
      thrown_by<server_error>([&] { db.execute("insert into once values (1), (1)"); });
  CHECK(error.sqlstate() == sqlstate::unique_violation);
  CHECK(sqlstate::is_in_class(error.sqlstate(), sqlstate::integrity_constraint_violation));
  CHECK(!sqlstate::is_in_class(error.sqlstate(), sqlstate::data_exception));
  CHECK(!sqlstate::is_in_class("", sqlstate::successful_completion));
}

}  // namespace
}  // namespace pgflume::test
