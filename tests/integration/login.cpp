#include "integration/login.hpp"

#include <filesystem>
#include <stdexcept>

namespace pgflume::test {

const server& login_server() {
  static const struct guarded_server : server {
    guarded_server() {
      psql(
          "set password_encryption = 'scram-sha-256';"
          "create user by_scram password '" +
          login_password +
          "';"
          "set password_encryption = 'md5';"
          "create user by_md5 password '" +
          login_password +
          "';"
          "create user by_certificate;");
      add_file("data/pg_hba.conf",
               "local all postgres trust\n"
               "host all by_scram 127.0.0.1/32 scram-sha-256\n"
               "host all by_md5 127.0.0.1/32 md5\n"
               "hostssl all by_certificate 127.0.0.1/32 cert\n");
      restart();
    }
  } instance;
  return instance;
}

login_fixture::login_fixture() {
  environment.set("HOME", home.path());
  environment.set("PGGSSENCMODE", "disable");
  // A conninfo that libpq misreads must still reach no other server.
  environment.set("PGHOSTADDR", "127.0.0.1");
  environment.set("PGPORT", port);
}

std::string login_fixture::tcp(std::string_view rest) const {
  return "host=127.0.0.1 port=" + port + " dbname=postgres sslmode=disable " + std::string{rest};
}

std::string login_fixture::private_file(std::string_view name, std::string_view contents) const {
  using std::filesystem::perms;
  write_file(home / name, contents);
  std::filesystem::permissions(home / name, perms::owner_read | perms::owner_write);
  return home / name;
}

std::string logged_in_as(const std::string& conninfo, const connection_options& options) {
  connection db{conninfo, options};
  const result answer = db.fetch(R"(
      select concat(session_user, case when ssl then ' over TLS' when encrypted then ' over GSS' end)
      from pg_stat_ssl join pg_stat_gssapi using (pid) where pid = pg_backend_pid())");
  return std::string{answer[0][0].bytes()};
}

login_failure failed_login(const std::string& conninfo, const connection_options& options) {
  try {
    const connection db{conninfo, options};
  } catch (const password_required_error& failure) {
    return {failure.what(), true};
  } catch (const connect_error& failure) {
    return {failure.what(), false};
  }
  throw std::runtime_error{"this login should have failed: " + conninfo};
}

}  // namespace pgflume::test
