#pragma once

#include <functional>
#include <string>

#include <pgflume/pgflume.hpp>

#include "support/catch.hpp"
#include "support/server.hpp"

namespace pgflume::test {

enum class mode { fetch, rows, for_each, stream, batches };

/// Reads the whole result in one of the ways that the API offers.
inline void read_all(connection& db, mode way, const query& statement,
                     const std::function<void(row_view)>& on_row) {
  switch (way) {
    case mode::fetch:
      for (const row_view view : db.fetch(statement)) on_row(view);
      return;
    case mode::rows:
      for (const row& owned : db.rows(statement)) on_row(owned.view());
      return;
    case mode::for_each:
      db.for_each(statement, on_row);
      return;
    case mode::stream:
      for (const row_view view : db.stream(statement)) on_row(view);
      return;
    case mode::batches:
      for (const batch_view batch : db.batches(statement)) {
        for (const row_view view : batch) on_row(view);
      }
  }
}

inline std::string first_field(connection& db, const query& statement) {
  const result all = db.fetch(statement);
  return std::string{all[0][0].bytes()};
}

/// Without the server's help this would take minutes.
inline constexpr const char* endless_rows = "select generate_series(1, 1000000000000)";

}  // namespace pgflume::test

#define EVERY_MODE GENERATE(mode::fetch, mode::rows, mode::for_each, mode::stream, mode::batches)
#define EVERY_ROUTE GENERATE(route::unix_socket, route::tcp, route::tls)
