#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace pgflume {

/// Passes on a system call's result, or throws its `errno` as a `std::system_error`.
inline int checked(int result) {
  if (result < 0) throw std::system_error{errno, std::generic_category()};
  return result;
}

/// Owns an open file, socket or other descriptor.
class file_descriptor {
 public:
  file_descriptor() = default;
  explicit file_descriptor(int number) noexcept : number_(number) {}
  file_descriptor(file_descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  file_descriptor& operator=(file_descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~file_descriptor() {
    if (is_open()) ::close(number_);
  }

  bool is_open() const noexcept { return number_ >= 0; }
  int number() const noexcept { return number_; }

  /// Throws if it fails: a network file system may report a failed write only now.
  void close() {
    if (::close(std::exchange(number_, -1)) < 0 && errno != EINTR) checked(-1);
  }

 private:
  int number_ = -1;
};

}  // namespace pgflume
