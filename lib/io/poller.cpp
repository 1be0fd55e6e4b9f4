#include "io/poller.hpp"

#include <sys/epoll.h>
#include <sys/timerfd.h>

#include <utility>

#include <pgflume/error.hpp>

namespace pgflume::io {
namespace {

void check(int status) {
  if (status == 0) return;
  const std::string reason = std::generic_category().message(errno);
  throw connection_error{"cannot wait for the server: " + reason};
}

}  // namespace

poller::poller(const wakeup& signal)
    : epoll_(own_for_connection(::epoll_create1(EPOLL_CLOEXEC))),
      timer_(own_for_connection(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK))) {
  control(EPOLL_CTL_ADD, signal.descriptor(), EPOLLIN);
  control(EPOLL_CTL_ADD, timer_.number(), EPOLLIN);
}

void poller::control(int operation, int watched, std::uint32_t events) const {
  epoll_event interest{events, {}};
  check(::epoll_ctl(descriptor(), operation, watched, &interest));
}

void poller::watch(int socket, const wait_condition& awaited) {
  const std::uint32_t events =
      (awaited.readable ? EPOLLIN : 0U) | (awaited.writable ? EPOLLOUT : 0U);
  if (events != events_) {
    // Even with no events asked for, a registered socket would report a hang-up without end.
    const int change = events == 0 ? EPOLL_CTL_DEL : EPOLL_CTL_MOD;
    control(events_ == 0 ? EPOLL_CTL_ADD : change, socket, events);
    events_ = events;
  }
  // Setting the timer also takes back an expiry. The steady clock is CLOCK_MONOTONIC.
  if (awaited.until == std::exchange(timer_end_, awaited.until)) return;
  itimerspec setting{};
  if (awaited.until != watchdog::never)
    setting.it_value = to_timespec(awaited.until.time_since_epoch());
  check(::timerfd_settime(timer_.number(), TFD_TIMER_ABSTIME, &setting, nullptr));
}

}  // namespace pgflume::io
