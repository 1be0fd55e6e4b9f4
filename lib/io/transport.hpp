#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace pgflume::io {

struct read_result {
  std::size_t bytes = 0;
  /// Nothing more is buffered on this side, so the next read should wait for the socket.
  bool drained = true;
};

/// A byte stream that never blocks.
class transport {
 public:
  transport() = default;
  transport(const transport&) = delete;
  transport& operator=(const transport&) = delete;
  virtual ~transport() = default;

  /// Throws `connection_error` at the end of the stream, after all bytes before it.
  virtual read_result read(std::span<char> space) = 0;

  /// How much was taken: 0 if the socket is full, and then the next call must start with the same
  /// bytes. Writing to a closed peer succeeds, so that a read can still find its reason.
  virtual std::size_t write(std::string_view bytes) = 0;
};

}  // namespace pgflume::io
