#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include <pgflume/error.hpp>

namespace pgflume::io {

/// A descriptor that a connection needs besides its socket.
class owned_descriptor {
 public:
  /// Takes the result of the call that made it. Throws `connect_error` if that failed.
  explicit owned_descriptor(int made) : number_(made) {
    if (made >= 0) return;
    const std::string reason = std::generic_category().message(errno);
    throw connect_error{"cannot create a descriptor for the connection: " + reason};
  }
  owned_descriptor(const owned_descriptor&) = delete;
  owned_descriptor& operator=(const owned_descriptor&) = delete;
  ~owned_descriptor() { ::close(number_); }

  int number() const noexcept { return number_; }

 private:
  int number_;
};

}  // namespace pgflume::io
