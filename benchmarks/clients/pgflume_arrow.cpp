// An Arrow stream for Python, so that pgflume has the same consumer as its peers.

#include <iostream>

#include <pgflume/arrow.hpp>

extern "C" int open_stream(const char* conninfo, const char* sql, ArrowArrayStream* out) {
  try {
    *out = pgflume::arrow_stream(pgflume::connection{conninfo}, sql);
    return 0;
  } catch (const std::exception& failure) {
    std::cerr << "pgflume_arrow: " << failure.what() << '\n';
    return 1;
  }
}
