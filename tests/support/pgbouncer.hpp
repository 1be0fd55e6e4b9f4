#pragma once

#include <string>
#include <string_view>

#include "support/process.hpp"
#include "support/server.hpp"

namespace pgflume::test {

/// A throw-away PgBouncer in transaction mode, on loopback TCP. Every client becomes `postgres`.
class pgbouncer {
 public:
  /// It opens at most `pool_size` connections to each of the server's databases.
  explicit pgbouncer(const server& postgres, int pool_size = 1);

  std::string conninfo(std::string_view database = "postgres") const;
  std::string log() const { return process_.err(); }

 private:
  int port_;
  process process_;
};

}  // namespace pgflume::test
