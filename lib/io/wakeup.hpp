#pragma once

namespace pgflume::io {

/// A descriptor that any thread can make readable, to end a driver's wait.
class wakeup {
 public:
  /// Throws `connect_error` if the process is out of descriptors.
  wakeup();
  wakeup(const wakeup&) = delete;
  wakeup& operator=(const wakeup&) = delete;
  ~wakeup();

  int descriptor() const noexcept { return descriptor_; }
  void signal() const noexcept;
  void clear() const noexcept;

 private:
  int descriptor_;
};

}  // namespace pgflume::io
