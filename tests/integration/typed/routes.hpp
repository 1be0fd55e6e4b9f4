#pragma once

#include <string>

#include "support/catch.hpp"
#include "support/pgbouncer.hpp"
#include "support/server.hpp"

namespace pgflume::test {

/// One PgBouncer in transaction mode before `shared_server()`, started on first use.
inline const pgbouncer& shared_pooler() {
  static const pgbouncer pooler{shared_server(), 4};
  return pooler;
}

/// A conninfo. The test case that calls this, once, runs twice: directly, then through the pooler.
inline std::string direct_or_pooled() {
  const bool pooled = GENERATE(false, true);
  return pooled ? shared_pooler().conninfo() : shared_server().conninfo();
}

}  // namespace pgflume::test
