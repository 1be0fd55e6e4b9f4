#pragma once

#include <chrono>
#include <optional>

namespace pgflume {

/// For `copy_in`, which keeps its own copy.
struct copy_options {
  /// For the whole load, from its start. Past it, the next call that reaches the server throws
  /// `timeout_error`, and nothing is loaded.
  std::optional<std::chrono::milliseconds> timeout{};
};

}  // namespace pgflume
