#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace pgflume::detail {

/// A list of plain values that allocates only once it has more than most statements have
/// parameters.
template <class T>
class short_list {
 public:
  short_list() = default;
  short_list(const short_list&) = default;
  short_list& operator=(const short_list& other) {
    if (this == &other) return *this;
    if (!many_.empty() || !other.many_.empty()) many_ = other.many_;
    few_ = other.few_;
    size_ = other.size_;
    return *this;
  }
  short_list(short_list&& other) noexcept
      : few_(other.few_), many_(std::move(other.many_)), size_(std::exchange(other.size_, 0)) {}
  short_list& operator=(short_list&& other) noexcept {
    few_ = other.few_;
    many_ = std::move(other.many_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~short_list() = default;

  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  const T* data() const noexcept { return many_.empty() ? few_.data() : many_.data(); }
  const T* begin() const noexcept { return data(); }
  const T* end() const noexcept { return data() + size_; }
  T operator[](std::size_t index) const noexcept { return data()[index]; }

  void push_back(T value) {
    if (many_.empty() && size_ < few_.size()) {
      few_[size_] = value;
    } else {
      if (many_.empty()) many_.assign(few_.begin(), few_.end());
      many_.push_back(value);
    }
    ++size_;
  }
  void append(std::span<const T> values) {
    for (const T value : values) push_back(value);
  }
  /// Keeps the first `size` values.
  void truncate(std::size_t size) noexcept {
    if (size < size_) size_ = size;
    while (many_.size() > size_) many_.pop_back();
  }

 private:
  std::array<T, 6> few_{};
  /// Holds them all, unless it is empty.
  std::vector<T> many_;
  std::size_t size_ = 0;
};

}  // namespace pgflume::detail
