#pragma once

#include <cstddef>

namespace pgflume::wire {

/// Uninitialised memory that can be resized. A large block is mapped by itself, so that it grows
/// without a copy and goes back to the system when freed.
class block {
 public:
  block() = default;
  explicit block(std::size_t size) { resize(size); }
  block(const block&) = delete;
  block& operator=(const block&) = delete;
  ~block() {
    if (data_ != nullptr) release();
  }

  char* data() const noexcept { return data_; }
  std::size_t size() const noexcept { return size_; }

  /// Keeps the contents that still fit. They may move.
  void resize(std::size_t size);
  /// Has the system provide these bytes in one step, and not by a fault for each page.
  void prefault(std::size_t begin, std::size_t end) const noexcept;

 private:
  void release() noexcept;

  char* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace pgflume::wire
