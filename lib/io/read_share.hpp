#pragma once

#include <cstddef>
#include <cstdint>

namespace pgflume::io {

/// An event loop runs every ready stream before it looks at its timers again. So the streams share
/// one budget of bytes for each round of the loop, and the others pass. It is the whole process's,
/// since an executor does not tell its loop.
class read_share {
 public:
  /// Takes what the request has received so far: a short answer never waits. After a refusal, give
  /// the loop a turn and ask again. That shows that a round is over, unless another has shown it.
  bool may_read(std::uint64_t received) noexcept;
  static void spend(std::size_t bytes) noexcept;

 private:
  std::uint64_t passed_in_round_ = 0;
};

}  // namespace pgflume::io
