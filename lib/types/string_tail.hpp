#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "types/type_forms.hpp"

namespace pgflume::types {

/// Lets a string be appended to through a pointer. It keeps only what was committed.
class string_tail {
 public:
  explicit string_tail(std::string& text) noexcept : text_(text), size_(text.size()) {}
  string_tail(const string_tail&) = delete;
  string_tail& operator=(const string_tail&) = delete;
  ~string_tail() { text_.resize(size_); }

  /// Earlier pointers are then stale.
  char* room(std::size_t size) {
    constexpr std::size_t step = 8192;
    if (text_.size() - size_ < size) text_.resize(size_ + size + step);
    return at(size_);
  }
  void commit(const char* end) noexcept { size_ = static_cast<std::size_t>(end - text_.data()); }
  /// Takes the result of a converter or a renderer, which is null if it declined.
  bool try_commit(const char* end) noexcept {
    if (end != nullptr) commit(end);
    return end != nullptr;
  }

  std::size_t size() const noexcept { return size_; }
  char* at(std::size_t place) noexcept { return text_.data() + place; }
  void cut_to(std::size_t size) noexcept { size_ = size; }

  void append(char byte) {
    *room(1) = byte;
    ++size_;
  }
  void append(std::string_view bytes) { size_ += bytes.copy(room(bytes.size()), bytes.size()); }
  template <std::integral T>
  void append_word(T value) {
    commit(put_big_endian(static_cast<std::uint32_t>(value), room(4)));
  }
  template <std::integral T>
  void set_word(std::size_t place, T value) noexcept {
    put_big_endian(static_cast<std::uint32_t>(value), at(place));
  }

 private:
  std::string& text_;
  std::size_t size_;
};

}  // namespace pgflume::types
