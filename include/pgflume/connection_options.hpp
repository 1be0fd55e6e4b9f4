#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <string>

#include <pgflume/diagnostic.hpp>

namespace pgflume {

/// Called on the thread that runs the query. It must not use the connection, `cancel()` aside. If
/// it throws, the query is left early and its caller gets the exception.
using notice_handler = std::function<void(const diagnostic&)>;

/// While a large result streams, `on` waits up to a millisecond between reads, to wake less often.
enum class read_coalescing { on, off };

/// A connection keeps its own copy.
struct connection_options {
  /// libpq keywords such as "host" or "password", for those that the conninfo leaves out.
  std::map<std::string, std::string> default_keywords{};
  /// The largest message, and so the largest row, to accept. The default is PostgreSQL's own limit.
  std::size_t max_message_size = std::size_t{1} << 30;
  read_coalescing coalescing = read_coalescing::on;
  /// A cancel that the server leaves unanswered for this long closes the connection.
  std::chrono::milliseconds cancel_timeout{5000};
  /// How many statements to keep prepared, so that each is parsed once. 0 keeps none. This is
  /// session state, so it does not suit a pooler in transaction mode.
  std::size_t statement_cache_size = 0;
  /// Gives the parameters' values to `on_query` and to a `server_error`.
  bool shows_parameters = false;
};

}  // namespace pgflume
