#pragma once

#include <cstddef>
#include <cstdint>

namespace pgflume::io {

/// An event loop runs every ready stream before it looks at its timers again. So the streams share
/// one budget of bytes for a turn: a few read much at a time, which is cheapest, and many read
/// little. They are counted over the whole process, since an executor does not tell its loop.
class read_share {
 public:
  read_share() = default;
  read_share(const read_share&) = delete;
  read_share& operator=(const read_share&) = delete;
  ~read_share() { note_received(0); }

  /// Takes what the connection's request has received so far, or 0 once it is over. One that only
  /// waits, or has a short answer, takes no share.
  void note_received(std::uint64_t bytes) noexcept;

  /// The most that a stream should now read in one turn.
  static std::size_t bytes() noexcept;

 private:
  bool is_counted_ = false;
};

}  // namespace pgflume::io
