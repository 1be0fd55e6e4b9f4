#pragma once

#include <csignal>

namespace pgflume::tools {

/// Handles a signal while it lives. System calls that the signal interrupts are not restarted.
class signal_handler {
 public:
  signal_handler(int number, void (*handler)(int)) noexcept : number_(number) {
    struct sigaction action {};
    action.sa_handler = handler;
    ::sigaction(number, &action, &previous_);
  }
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
  struct sigaction previous_ {};
};

}  // namespace pgflume::tools
