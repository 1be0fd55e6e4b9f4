#pragma once

#include <optional>
#include <string>

#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace pgflume::test {

/// A throw-away Kerberos realm with its KDC on loopback. While it lives, this program and those
/// that it starts know no other realm, and hold a ticket for `alice@PGFLUME.TEST`.
class kerberos_realm {
 public:
  kerberos_realm();

  /// The contents of a keytab for a PostgreSQL that clients reach as 127.0.0.1.
  std::string server_keytab() const { return read_file(directory_ / "postgres.keytab"); }

 private:
  temp_directory directory_;
  scoped_environment environment_;
  std::optional<process> kdc_;
};

}  // namespace pgflume::test
