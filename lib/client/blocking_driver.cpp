#include "client/blocking_driver.hpp"

#include <poll.h>

#include <algorithm>
#include <array>

namespace pgflume::detail {
namespace {

// Ending early, on a signal or for lack of memory, is harmless: the engine then asks again.
void wait(io::wakeup& signal, int socket, const detail::wait_condition& awaited) {
  const auto events =
      static_cast<short>((awaited.readable ? POLLIN : 0) | (awaited.writable ? POLLOUT : 0));
  std::array<pollfd, 2> watched{{{signal.descriptor(), POLLIN, 0}, {socket, events, 0}}};

  timespec limit{};
  if (awaited.until != io::watchdog::never) {
    const io::clock::time_point now = io::clock::now();
    if (awaited.until <= now) return;
    limit = io::to_timespec(awaited.until - now);
  }
  ::ppoll(watched.data(), events == 0 ? 1 : 2,
          awaited.until == io::watchdog::never ? nullptr : &limit, nullptr);
  if (watched[0].revents != 0) signal.clear();
}

}  // namespace

void wait_blocking(detail::engine& engine) {
  wait(engine.cancels().signal(), engine.socket(), engine.awaited());
}

void close_blocking(detail::engine& engine) noexcept {
  const bool was_busy = engine.state() == connection_state::busy;
  engine.close();
  while (was_busy && engine.cancels().in_flight() && io::clock::now() < engine.cancel_patience()) {
    wait(engine.cancels().signal(), -1, {.until = engine.cancel_patience()});
  }
}

}  // namespace pgflume::detail
