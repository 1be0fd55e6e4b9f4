#pragma once

#include "io/watchdog.hpp"

namespace pgflume::detail {

/// What ends a wait, besides the engine's wake-up descriptor.
struct wait_condition {
  bool readable = false;
  bool writable = false;
  io::clock::time_point until = io::watchdog::never;
};

}  // namespace pgflume::detail
