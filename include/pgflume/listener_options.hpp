#pragma once

#include <chrono>

#include <pgflume/connection_options.hpp>

namespace pgflume {

/// How a listener notices a failure, and how soon it tries again. Each time must be positive.
struct listener_options {
  /// After a silence this long, a query checks that the link is alive.
  std::chrono::milliseconds check_interval{10'000};
  /// The time limit of that query and of LISTEN, and the default of libpq's `connect_timeout`.
  std::chrono::milliseconds answer_timeout{10'000};
  /// A pause is random, from half of a bound to all of it. The bound starts here, and doubles with
  /// each failure in a row until it is `longest_pause`.
  std::chrono::milliseconds first_pause{100};
  std::chrono::milliseconds longest_pause{10'000};
  connection_options connection{};
};

}  // namespace pgflume
