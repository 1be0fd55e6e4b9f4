#pragma once

#include <cstdint>

#include <pgflume/byte_source.hpp>

namespace pgflume {

/// A parameter that is read from its source while it is sent, so that it takes no memory. The
/// source must live until the query ends, and give exactly `size` bytes. If it does not, or throws,
/// the statement never runs, and the connection is closed. A query with one can run once.
class streamed_value {
 public:
  /// A `bytea`.
  static streamed_value bytes(byte_source& source, std::uint64_t size) noexcept {
    return {source, size, false};
  }
  /// Untyped text, as a string is.
  static streamed_value text(byte_source& source, std::uint64_t size) noexcept {
    return {source, size, true};
  }

  byte_source& source() const noexcept { return *source_; }
  std::uint64_t size() const noexcept { return size_; }
  bool is_text() const noexcept { return is_text_; }

 private:
  streamed_value(byte_source& source, std::uint64_t size, bool is_text) noexcept
      : source_(&source), size_(size), is_text_(is_text) {}

  byte_source* source_;
  std::uint64_t size_;
  bool is_text_;
};

}  // namespace pgflume
