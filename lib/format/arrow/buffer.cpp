#include "format/arrow/buffer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace pgflume::format::arrow {

block_pool::block block_pool::take(std::size_t size) {
  const std::lock_guard lock{mutex_};
  std::vector<block>& spares = by_exponent_[std::countr_zero(size)];
  if (spares.empty()) return block{static_cast<char*>(::operator new(size, alignment))};
  block spare = std::move(spares.back());
  spares.pop_back();
  bytes_ -= size;
  return spare;
}

void block_pool::give_back(block spare, std::size_t size) noexcept {
  const std::lock_guard lock{mutex_};
  if (size > most_bytes_) return;
  // Starting afresh keeps sizes that are no longer asked for from filling the pool.
  if (bytes_ + size > most_bytes_) {
    by_exponent_ = {};
    bytes_ = 0;
  }
  try {
    by_exponent_[std::countr_zero(size)].push_back(std::move(spare));
    bytes_ += size;
  } catch (const std::bad_alloc&) {
    // It is freed instead.
  }
}

void block_pool::close() noexcept {
  const std::lock_guard lock{mutex_};
  by_exponent_ = {};
  bytes_ = most_bytes_ = 0;
}

buffer::~buffer() {
  if (bytes_) pool_->give_back(std::move(bytes_), capacity_);
}

void buffer::fill_to(std::size_t size, unsigned char byte) {
  if (size <= size_) return;
  const std::size_t count = size - size_;
  std::memset(extend(count), byte, count);
}

buffer buffer::take() {
  if (!bytes_) capacity_ = 0;
  extend(0);
  buffer full{pool_};
  full.bytes_ = std::move(bytes_);
  full.size_ = std::exchange(size_, 0);
  full.capacity_ = std::exchange(capacity_, full.size_);
  return full;
}

void buffer::grow(std::size_t wanted) {
  const std::size_t capacity =
      std::bit_ceil(std::max({wanted, capacity_, static_cast<std::size_t>(block_pool::alignment)}));
  block_pool::block larger = pool_->take(capacity);
  if (size_ != 0) std::memcpy(larger.get(), data(), size_);
  bytes_ = std::move(larger);
  capacity_ = capacity;
}

}  // namespace pgflume::format::arrow
