#pragma once

#include <string>
#include <string_view>

#include <pgflume/pgflume.hpp>

#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/server.hpp"

namespace pgflume::test {

/// The password of the users `by_scram` and `by_md5`, and how a URI spells it.
inline const std::string login_password = "s3cr@t/word";
inline const std::string login_password_in_uri = "s3cr%40t%2Fword";

/// Over TCP, its users `by_scram`, `by_md5` and `by_certificate` must log in as their names say.
const server& login_server();

/// Hides the caller's own password file, service file, certificates and Kerberos ticket.
struct login_fixture {
  login_fixture();

  /// A conninfo for plain TCP, with `rest` at its end.
  std::string tcp(std::string_view rest) const;
  /// A file in `home` that only its owner can read, as libpq demands.
  std::string private_file(std::string_view name, std::string_view contents) const;

  const server& postgres = login_server();
  const std::string port = std::to_string(postgres.port());
  temp_directory home;
  scoped_environment environment;
};

/// The session's user, then " over TLS" or " over GSS" if the server says that it is encrypted.
std::string logged_in_as(const std::string& conninfo, const connection_options& options = {});

struct login_failure {
  std::string message;
  bool wants_password = false;

  bool says(std::string_view words) const { return message.find(words) != std::string::npos; }
};

/// The `connect_error` that connecting throws. Throws if it succeeds.
login_failure failed_login(const std::string& conninfo, const connection_options& options = {});

}  // namespace pgflume::test
