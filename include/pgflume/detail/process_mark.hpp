#pragma once

#include <cstdint>
#include <memory>

#include <pgflume/detail/api.hpp>

// After a fork, the child shares its parent's sockets and has none of its threads. So whatever it
// inherits refuses to work, and ends without a word to the server, a lock or a wait.
namespace pgflume::detail {

/// Tells the process that made an object from that process's forked children.
class PGFLUME_API process_mark {
 public:
  process_mark() noexcept;

  bool is_inherited() const noexcept { return forks_ != forks_so_far; }
  /// Throws `connection_error` in a child.
  void require_own() const {
    if (is_inherited()) refuse();
  }

 private:
  [[noreturn]] static void refuse();

  /// Only a new child changes it, while it has one thread.
  static std::uint32_t forks_so_far;
  std::uint32_t forks_ = forks_so_far;
};

/// Keeps an inherited object from ever being destroyed.
PGFLUME_API void leave_to_parent(std::shared_ptr<const void> inherited) noexcept;

}  // namespace pgflume::detail
