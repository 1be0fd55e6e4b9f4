#pragma once

#include <cstdint>

namespace pgflume {

/// A finite `interval`. The parts stay apart and have their own signs, since the length of a month
/// or a day depends on the date that it is added to.
struct interval {
  std::int32_t months = 0;
  std::int32_t days = 0;
  std::int64_t microseconds = 0;

  /// Part by part. Unlike in SQL, one day does not equal 24 hours.
  friend bool operator==(const interval&, const interval&) = default;
};

}  // namespace pgflume
