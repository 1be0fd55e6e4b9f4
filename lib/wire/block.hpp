#pragma once

#include <cstddef>

namespace pgflume::wire {

/// Uninitialised memory that can be resized. A large block is mapped by itself, so that it grows
/// without a copy, goes back to the system when freed, and can use huge pages.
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

 private:
  void release() noexcept;

  char* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace pgflume::wire
