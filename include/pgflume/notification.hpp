#pragma once

#include <cstdint>
#include <string>

namespace pgflume {

/// A NOTIFY on a channel that the connection listens to.
struct notification {
  std::string channel;
  std::string payload;
  /// The sender's `pg_backend_pid()`.
  std::int32_t sender = 0;
};

}  // namespace pgflume
