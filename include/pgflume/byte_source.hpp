#pragma once

#include <cstddef>
#include <span>

#include <pgflume/detail/api.hpp>

namespace pgflume {

/// Where a load's bytes come from. Derive from it to load from anywhere.
class PGFLUME_API byte_source {
 public:
  byte_source() = default;
  byte_source(const byte_source&) = delete;
  byte_source& operator=(const byte_source&) = delete;
  virtual ~byte_source() = default;

  /// Fills the start of `room` and says how much, waiting for at least one byte. 0 means the end,
  /// so a source that is cut short must throw.
  virtual std::size_t read(std::span<char> room) = 0;
};

}  // namespace pgflume
