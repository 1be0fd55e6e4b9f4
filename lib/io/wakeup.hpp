#pragma once

#include <atomic>

#include <pgflume/detail/process_mark.hpp>

#include "base/file_descriptor.hpp"

namespace pgflume::io {

/// Owns a descriptor that a connection needs besides its socket. Throws `connect_error` if the call
/// that made it failed.
file_descriptor own_for_connection(int made);

/// A descriptor that any thread can make readable, to end a driver's wait.
class wakeup {
 public:
  wakeup();

  int descriptor() const noexcept { return event_.number(); }
  void signal() noexcept;
  /// Costs no system call unless there was a signal.
  void clear() noexcept;

 private:
  file_descriptor event_;
  detail::process_mark process_;
  std::atomic<bool> signalled_ = false;
};

}  // namespace pgflume::io
