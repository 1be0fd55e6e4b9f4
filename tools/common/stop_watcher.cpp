#include "common/stop_watcher.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "common/console.hpp"
#include "common/program.hpp"
#include "common/time_limit.hpp"

namespace pgflume::tools {
namespace {

using namespace std::chrono_literals;

// Ignored by default, so a late one does no harm.
constexpr int nudge_signal = SIGURG;
constexpr int linger_ms = 100;

// A signal handler can reach only globals.
std::atomic<int> stop_reason = 0;
std::array<int, 2> wake_pipe{-1, -1};

void wake_watcher() {
  const int interrupted_errno = errno;
  [[maybe_unused]] const ssize_t written = ::write(wake_pipe[1], "", 1);
  errno = interrupted_errno;
}

void request_stop(int reason) {
  int none = 0;
  if (stop_reason.compare_exchange_strong(none, reason)) wake_watcher();
}

}  // namespace

stop_watcher::stop_watcher(std::optional<int> output_descriptor, std::function<void()> stop,
                           std::string if_killed)
    : stop_(std::move(stop)), if_killed_(std::move(if_killed)) {
  if (::pipe(wake_pipe.data()) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot watch for signals"};
  }
  stop_reason = 0;
  handlers_.emplace_back(nudge_signal, [](int /*number*/) {});
  handlers_.emplace_back(SIGINT, request_stop);
  handlers_.emplace_back(SIGTERM, request_stop);
  // nohup asks to outlive the terminal.
  if (!signal_handler::is_ignored(SIGHUP)) handlers_.emplace_back(SIGHUP, request_stop);
  thread_ = std::thread{&stop_watcher::watch, this, output_descriptor.value_or(-1)};
  // Not undone, since the handler before it would end the process.
  if (has_time_limit()) std::signal(time_limit_signal, request_stop);
}

stop_watcher::~stop_watcher() {
  lift_time_limit();
  is_done_ = true;
  wake_watcher();
  thread_.join();
  handlers_.clear();
  for (const int end : wake_pipe) ::close(end);
}

stop_watcher::interruptible::interruptible(stop_watcher& watcher) : watcher_(watcher) {
  // The library's threads may block every signal.
  thread_local bool takes_nudges = false;
  if (!std::exchange(takes_nudges, true)) unblock_signal(nudge_signal);
  const std::lock_guard lock{watcher_.guest_mutex_};
  watcher_.guest_ = ::pthread_self();
}

stop_watcher::interruptible::~interruptible() {
  const std::lock_guard lock{watcher_.guest_mutex_};
  watcher_.guest_.reset();
}

int stop_watcher::reason() noexcept { return stop_reason; }

void stop_watcher::watch(int output_descriptor) const {
  // Asked for no event, poll() still reports a pipe or a socket whose other end is closed.
  std::array<pollfd, 2> watched{{{wake_pipe[0], POLLIN, 0}, {output_descriptor, 0, 0}}};
  pollfd& output = watched[1];
  while (!is_done_ && stop_reason == 0) {
    if (::poll(watched.data(), watched.size(), -1) <= 0) continue;
    // The reader may have left because it has every row: give the work a moment to succeed.
    if ((output.revents & (POLLERR | POLLHUP)) != 0 && ::poll(watched.data(), 1, linger_ms) <= 0) {
      request_stop(SIGPIPE);
    }
    if (output.revents != 0) output.fd = -1;
  }
  stop_work();
}

void stop_watcher::nudge() const {
  ::pthread_kill(worker_, nudge_signal);
  const std::lock_guard lock{guest_mutex_};
  if (guest_) ::pthread_kill(*guest_, nudge_signal);
}

// Once is not enough: a cancel misses a query that is about to start, and a signal a write.
void stop_watcher::stop_work() const {
  const auto deadline = std::chrono::steady_clock::now() + cancel_timeout + 1s;
  while (!is_done_) {
    if (std::chrono::steady_clock::now() > deadline) {
      if (stop_reason != SIGPIPE) print_last_words(if_killed_);
      die_by(stop_reason);
    }
    stop_();
    nudge();
    std::this_thread::sleep_for(10ms);
  }
}

}  // namespace pgflume::tools
