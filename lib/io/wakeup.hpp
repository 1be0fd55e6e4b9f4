#pragma once

#include <atomic>

#include "io/owned_descriptor.hpp"

namespace pgflume::io {

/// A descriptor that any thread can make readable, to end a driver's wait.
class wakeup {
 public:
  wakeup();

  int descriptor() const noexcept { return event_.number(); }
  void signal() noexcept;
  /// Costs no system call unless there was a signal.
  void clear() noexcept;

 private:
  owned_descriptor event_;
  std::atomic<bool> signalled_ = false;
};

}  // namespace pgflume::io
