#pragma once

#include <algorithm>
#include <string_view>

#include <pgflume/byte_source.hpp>

namespace pgflume::test {

/// Gives at most `step` bytes a read.
class dripping_source final : public byte_source {
 public:
  dripping_source(std::string_view bytes, std::size_t step) : rest_(bytes), step_(step) {}

  std::size_t read(std::span<char> room) override {
    const std::size_t size = rest_.copy(room.data(), std::min(room.size(), step_));
    rest_.remove_prefix(size);
    return size;
  }

  std::size_t unread() const { return rest_.size(); }

 private:
  std::string_view rest_;
  std::size_t step_;
};

}  // namespace pgflume::test
