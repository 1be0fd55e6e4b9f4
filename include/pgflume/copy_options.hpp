#pragma once

#include <chrono>
#include <optional>

namespace pgflume {

/// For `copy_in`, which keeps its own copy.
struct copy_options {
  /// For the whole load, from its start. Past it, the next call that reaches the server throws
  /// `timeout_error`, and nothing is loaded. Once the rows are in, it only stops the move of a
  /// sequence.
  std::optional<std::chrono::milliseconds> timeout{};
  /// Moves the sequence of each serial or identity column that the load fills past that column's
  /// values, so that the next INSERT does not draw one of them.
  bool move_sequences = true;
};

}  // namespace pgflume
