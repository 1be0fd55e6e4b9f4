#pragma once

#include <pthread.h>

#include <csignal>

namespace pgflume::tools {

/// Lets a signal reach the calling thread.
inline void unblock_signal(int number) noexcept {
  sigset_t only_it;
  sigemptyset(&only_it);
  sigaddset(&only_it, number);
  ::pthread_sigmask(SIG_UNBLOCK, &only_it, nullptr);
}

/// Sets a handler, and gives the previous action. Interrupted system calls are not restarted.
inline struct sigaction handle_signal(int number, void (*handler)(int)) noexcept {
  struct sigaction action {};
  struct sigaction previous {};
  action.sa_handler = handler;
  ::sigaction(number, &action, &previous);
  return previous;
}

/// The same, for as long as it lives.
class signal_handler {
 public:
  signal_handler(int number, void (*handler)(int)) noexcept
      : number_(number), previous_(handle_signal(number, handler)) {}
  signal_handler(const signal_handler&) = delete;
  signal_handler& operator=(const signal_handler&) = delete;
  ~signal_handler() { ::sigaction(number_, &previous_, nullptr); }

  static bool is_ignored(int number) noexcept {
    struct sigaction current {};
    ::sigaction(number, nullptr, &current);
    return current.sa_handler == SIG_IGN;
  }

 private:
  int number_;
  struct sigaction previous_;
};

}  // namespace pgflume::tools
