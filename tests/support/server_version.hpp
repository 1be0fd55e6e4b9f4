#pragma once

#include <string>

#include "support/catch.hpp"
#include "support/server.hpp"

namespace pgflume::test {

/// The shared server's major version.
inline int server_version() {
  static const int major = std::stoi(shared_server().psql("show server_version_num")) / 10'000;
  return major;
}

/// Whether it can scan a range of pages, and so whether exports split its tables.
inline bool splits_tables() { return server_version() >= 14; }

/// Whether its COPY can write a header in the text format too.
inline bool copies_text_header() { return server_version() >= 15; }

/// For a test that needs several connections to read one table. Says so if it must be skipped.
inline bool skips_without_ranges() {
  if (!splits_tables()) WARN("skipped: splitting a table needs PostgreSQL 14");
  return !splits_tables();
}

}  // namespace pgflume::test
