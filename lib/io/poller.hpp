#pragma once

#include <cstdint>

#include "io/wakeup.hpp"
#include "io/watchdog.hpp"

namespace pgflume::io {

/// Folds all that an engine can wait for into one descriptor, for an event loop to watch. The loop
/// never sees the socket, so it is not woken by each of the server's flushes during a pause.
class poller {
 public:
  /// Throws `connect_error` if the process is out of descriptors.
  explicit poller(const wakeup& signal);

  /// Readable when the last condition, or the signal, is met.
  int descriptor() const noexcept { return epoll_.number(); }

  /// Throws `connection_error` if the system refuses.
  void watch(int socket, const wait_condition& awaited);
  /// Call when the socket has been closed, since its number may come back.
  void forget_socket() noexcept { events_ = 0; }

 private:
  void control(int operation, int watched, std::uint32_t events) const;

  file_descriptor epoll_;
  file_descriptor timer_;
  std::uint32_t events_ = 0;
  clock::time_point timer_end_ = watchdog::never;
};

}  // namespace pgflume::io
