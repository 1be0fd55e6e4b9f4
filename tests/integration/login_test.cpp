#include "integration/login.hpp"

#include <string>

#include "support/catch.hpp"

namespace pgflume::test {

TEST_CASE_METHOD(login_fixture, "SCRAM and md5 take the right password and no other", "[login]") {
  const std::string user = GENERATE("by_scram", "by_md5");
  CHECK(logged_in_as(tcp("user=" + user + " password=" + login_password)) == user);

  const login_failure wrong = failed_login(tcp("user=" + user + " password=guess"));
  CHECK(wrong.says("password authentication failed"));
  CHECK_FALSE(wrong.wants_password);
}

TEST_CASE_METHOD(login_fixture, "only a missing password asks for one", "[login]") {
  CHECK(failed_login(tcp("user=by_scram")).wants_password);
  CHECK(failed_login(tcp("user=by_md5")).wants_password);
  CHECK_FALSE(failed_login(tcp("user=stranger")).wants_password);
}

TEST_CASE_METHOD(login_fixture, "a URI logs in", "[login]") {
  const std::string scheme = GENERATE("postgresql://", "postgres://");
  const std::string place = "127.0.0.1:" + port + "/postgres";
  CHECK(logged_in_as(scheme + "by_scram:" + login_password_in_uri + '@' + place +
                     "?sslmode=disable") == "by_scram");
  CHECK(logged_in_as(scheme + place + "?sslmode=require&user=by_md5&password=" +
                     login_password_in_uri) == "by_md5 over TLS");
}

TEST_CASE_METHOD(login_fixture, "the PG variables fill in what a conninfo leaves out", "[login]") {
  environment.set("PGUSER", "by_scram");
  environment.set("PGPASSWORD", login_password);
  environment.set("PGDATABASE", "postgres");
  environment.set("PGSSLMODE", "disable");
  CHECK(logged_in_as("") == "by_scram");
  CHECK(logged_in_as("user=by_md5 sslmode=require") == "by_md5 over TLS");
  CHECK(failed_login("a_bare_name").says("database \"a_bare_name\" does not exist"));
}

TEST_CASE_METHOD(login_fixture, "the password file is read", "[login]") {
  private_file(".pgpass", "127.0.0.1:" + port + ":*:by_scram:" + login_password + '\n');
  CHECK(logged_in_as(tcp("user=by_scram")) == "by_scram");
  CHECK(failed_login(tcp("user=by_md5")).wants_password);

  environment.set("PGPASSFILE", private_file("other", "*:*:*:by_md5:" + login_password + '\n'));
  CHECK(logged_in_as(tcp("user=by_md5")) == "by_md5");
}

TEST_CASE_METHOD(login_fixture, "the service file is read", "[login]") {
  private_file(".pg_service.conf",
               "[shop]\ndbname=postgres\nuser=by_scram\nsslmode=require\n"
               "password=" +
                   login_password + '\n');
  CHECK(logged_in_as("service=shop") == "by_scram over TLS");
  CHECK(failed_login("service=absent").says("absent"));

  environment.set("PGSERVICE", "shop");
  CHECK(logged_in_as("user=by_md5") == "by_md5 over TLS");
}

TEST_CASE_METHOD(login_fixture, "default keywords yield to the conninfo only", "[login]") {
  environment.set("PGUSER", "stranger");
  environment.set("PGDATABASE", "postgres");
  const connection_options options{.default_keywords = {{"user", "by_md5"},
                                                        {"password", login_password},

                                                        {"sslmode", "disable"}}};
  CHECK(logged_in_as("", options) == "by_md5");
  CHECK(logged_in_as("user=by_scram", options) == "by_scram");
  CHECK(logged_in_as("postgresql://by_scram@127.0.0.1?sslmode=require", options) ==
        "by_scram over TLS");
  CHECK(failed_login("password=guess", options).says("password authentication failed"));
  CHECK(failed_login("a_bare_name", options).says("a_bare_name"));
  CHECK(failed_login(tcp(""), {.default_keywords = {{"hots", "x"}}}).says("hots"));
  CHECK(failed_login("", {.default_keywords = {{"dbname", "x"}}}).says("default keyword"));
}

}  // namespace pgflume::test
