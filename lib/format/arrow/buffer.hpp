#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>
#include <new>
#include <vector>

namespace pgflume::format::arrow {

/// Keeps the memory of released batches for later ones: fresh pages cost more than filling them.
/// Thread-safe. Sizes are powers of two.
class block_pool {
 public:
  static constexpr std::align_val_t alignment{64};
  struct deleter {
    void operator()(char* bytes) const noexcept { ::operator delete(bytes, alignment); }
  };
  using block = std::unique_ptr<char, deleter>;

  explicit block_pool(std::size_t most_bytes) noexcept : most_bytes_(most_bytes) {}

  block take(std::size_t size);
  void give_back(block spare, std::size_t size) noexcept;
  /// Frees what it holds, and keeps no more.
  void close() noexcept;

 private:
  std::mutex mutex_;
  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::array<std::vector<block>, 64> by_exponent_;
};

/// Growing bytes, aligned as Arrow recommends.
class buffer {
 public:
  explicit buffer(std::shared_ptr<block_pool> pool) noexcept : pool_(std::move(pool)) {}
  buffer(buffer&&) noexcept = default;
  ~buffer();

  char* data() const noexcept { return bytes_.get(); }
  std::size_t size() const noexcept { return size_; }

  /// Adds `count` bytes, which are not yet set, and gives the first. `slack` more may be written.
  char* extend(std::size_t count, std::size_t slack = 0) {
    if (!bytes_ || size_ + count + slack > capacity_) grow(size_ + count + slack);
    size_ += count;
    return data() + size_ - count;
  }
  void fill_to(std::size_t size, unsigned char byte);

  /// Moves the bytes out, never as a null pointer. The next ones start with room for as many.
  buffer take();

 private:
  void grow(std::size_t wanted);

  std::shared_ptr<block_pool> pool_;
  block_pool::block bytes_;
  std::size_t size_ = 0;
  /// Without a block, what the last contents took.
  std::size_t capacity_ = 0;
};

}  // namespace pgflume::format::arrow
