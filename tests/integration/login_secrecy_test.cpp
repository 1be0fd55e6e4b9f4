#include <string>
#include <string_view>

#include "integration/login.hpp"
#include "support/catch.hpp"

namespace pgflume::test {
namespace {

// Each password below is "hush", some awkward characters, and "mum". Neither half may show.
void check_discreet(const std::string& conninfo, const connection_options& options = {}) {
  const login_failure failure = failed_login(conninfo, options);
  CAPTURE(conninfo, failure.message);
  CHECK_FALSE(failure.message.empty());
  CHECK_FALSE(failure.says("hush"));
  CHECK_FALSE(failure.says("mum"));
}

}  // namespace

TEST_CASE_METHOD(login_fixture, "a refused login does not show the password", "[login]") {
  check_discreet(tcp("user=by_scram password=hushmum"));
  check_discreet(tcp("user=stranger password=hushmum"));
  check_discreet(tcp("user=by_scram password=hushmum sslmode=sometimes"));
  check_discreet("postgresql://by_md5:hushmum@127.0.0.1:" + port + "/postgres");
  check_discreet(tcp("user=by_scram"), {.default_keywords = {{"password", "hushmum"}}});
  environment.set("PGPASSWORD", "hushmum");
  check_discreet(tcp("user=by_scram"));
}

TEST_CASE_METHOD(login_fixture, "a malformed conninfo does not show the password", "[login]") {
  for (const std::string_view rest :
       {"password=hush mum", "password=hush mum=1", "password='hush mum", "password='hush'mum'",
        "password hushmum", "password:hushmum", "password=\"hush mum\"", "password=hush \"mum",
        "pasword=hushmum", "sslpassword=hush mum", "password=hushmum port"}) {
    check_discreet(tcp("user=by_scram ").append(rest));
  }
  check_discreet(tcp("user=by_scram password=hush") + '\0' + "mum");
}

TEST_CASE_METHOD(login_fixture, "a malformed URI does not show the password", "[login]") {
  const std::string place = "@127.0.0.1:" + port + "/postgres";
  for (const std::string_view password :
       {"hush%mum", "hush%00mum", "hush@mum", "hush/mum", "hush?mum", "hush mum", "hush\"%mum",
        "hush/?mum", "hush@?mum", "hush@mum?x=1", "hush@[mum", "hush:mum/"}) {
    check_discreet(std::string{"postgresql://by_scram:"}.append(password).append(place));
  }
  check_discreet("postgresql://by_scram:" + port + "/hushmum" + place);
  for (const std::string_view ending :
       {"@[::1/postgres", "@[]/postgres", "@[::1]x/postgres", "@127.0.0.1/postgres?sslmode",
        "@127.0.0.1/postgres?a=b=c", "@127.0.0.1/postgres?nonsense=1", "@127.0.0.1/%zz"}) {
    check_discreet(std::string{"postgresql://by_scram:hushmum"}.append(ending));
  }
  check_discreet("postgresql://by_scram" + place + "?password=hush&mum");
  check_discreet("postgresql://by_scram" + place + "?password=hush=mum");
}

TEST_CASE_METHOD(login_fixture, "a mistyped URI is not sent as a database's name", "[login]") {
  // This user gets far enough for the server to quote the name of a missing database.
  const connection_options options{
      .default_keywords = {{"user", "by_scram"}, {"password", login_password}}};
  for (const std::string_view scheme :
       {"postgre://", "POSTGRESQL://", " postgresql://", "jdbc:postgresql://", "postgresql:/"}) {
    check_discreet(std::string{scheme} + "by_scram:hushmum@127.0.0.1/postgres", options);
  }
}

TEST_CASE_METHOD(login_fixture, "a wrong separator does not show the password", "[login]") {
  check_discreet(shared_server().conninfo() + " dbname=postgres;password=hushmum");
  check_discreet("postgresql://postgres@127.0.0.1:" + port + "/postgres&password=hushmum");
}

TEST_CASE("an @ in a parameter is no password, even after a list of hosts", "[login]") {
  const std::string host = "127.0.0.1:" + std::to_string(shared_server().port());
  const connection db{"postgresql://" + host + ',' + host +
                      "/postgres?user=postgres&application_name=me@work"};
  CHECK(db.reported_setting("application_name") == "me@work");
}

}  // namespace pgflume::test
