// Arrow streams to and from Python, so that pgflume has the same consumer and producer as its
// peers.

#include <iostream>

#include <pgflume/arrow.hpp>
#include <pgflume/arrow_load.hpp>

extern "C" int open_stream(const char* conninfo, const char* sql, ArrowArrayStream* out) {
  try {
    *out = pgflume::arrow_stream(pgflume::connection{conninfo}, sql);
    return 0;
  } catch (const std::exception& failure) {
    std::cerr << "pgflume_arrow: " << failure.what() << '\n';
    return 1;
  }
}

extern "C" int load_stream(const char* conninfo, const char* table, ArrowArrayStream* batches) {
  try {
    pgflume::connection db{conninfo};
    pgflume::load_arrow(db, table, *batches);
    return 0;
  } catch (const std::exception& failure) {
    std::cerr << "pgflume_arrow: " << failure.what() << '\n';
    return 1;
  }
}
