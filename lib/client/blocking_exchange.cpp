#include <pgflume/detail/blocking_exchange.hpp>

#include <poll.h>

#include <array>
#include <exception>
#include <utility>

#include "client/engine.hpp"

namespace pgflume::detail {
namespace {

// Ending early, on a signal or for lack of memory, is harmless: the engine then asks again.
void sleep_in_poll(io::wakeup& signal, int socket, const io::wait_condition& awaited) {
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

void sleep_until_ready(engine& driven) {
  sleep_in_poll(driven.cancels().signal(), driven.socket(), driven.awaited());
}

blocking_exchange::blocking_exchange(std::shared_ptr<engine> driven, purpose goal,
                                     const query_state& statement, const row_formats& typed_formats,
                                     commit_point commits)
    : exchange(std::move(driven), goal, statement, typed_formats, commits), first_(wait()) {}

blocking_exchange::~blocking_exchange() {
  if (!has_ended()) give_up(std::uncaught_exceptions() == 0);
}

void blocking_exchange::give_up(bool silently) noexcept {
  try {
    if (!drop(silently)) finish();
  } catch (...) {  // Whoever wants the error finishes it first.
  }
}

progress blocking_exchange::wait() {
  for (;;) {
    const progress reached = advance();
    if (reached != progress::must_wait) return reached;
    sleep_until_ready(driven());
  }
}

summary blocking_exchange::finish() {
  while (wait() != progress::done) {
  }
  return ending();
}

void close_blocking(engine& driven) noexcept {
  driven.recall();
  const bool was_busy = driven.state() != connection_state::closed && driven.protocol().busy();
  driven.close();
  while (was_busy && driven.cancels().in_flight() && io::clock::now() < driven.cancel_patience()) {
    sleep_in_poll(driven.cancels().signal(), -1, {.until = driven.cancel_patience()});
  }
}

}  // namespace pgflume::detail
