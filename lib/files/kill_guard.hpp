// A small process that acts for this one if it is killed.
#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <functional>

#include "base/file_descriptor.hpp"

namespace pgflume::files {

/// Keeps a descriptor open in a child process, so that its reader sees no end of file when this
/// process dies. The child then calls `last_act`, and exits.
class kill_guard {
 public:
  /// `last_act` runs after a fork, so it may only make system calls. Throws `std::system_error`.
  kill_guard(int descriptor, const std::function<void()>& last_act) {
    std::array<int, 2> ends{};
    checked(::pipe2(ends.data(), O_CLOEXEC));
    const file_descriptor childs_end{ends[0]};
    lifeline_ = file_descriptor{ends[1]};

    // The child keeps every signal blocked, so that none of the program's handlers runs there.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    child_ = ::fork();
    if (child_ == 0) {
      ::close(ends[1]);
      outlive_parent(ends[0], descriptor, last_act);
    }
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    checked(child_);
    // A scheduler, or `timeout`, kills a whole process group.
    ::setpgid(child_, child_);
  }

  /// Ends the child before it has acted, and waits until it is gone.
  ~kill_guard() {
    ::kill(child_, SIGKILL);
    while (::waitpid(child_, nullptr, 0) < 0 && errno == EINTR) continue;
  }

 private:
  [[noreturn]] static void outlive_parent(int lifeline, int guarded,
                                          const std::function<void()>& last_act) {
    ::prctl(PR_SET_NAME, "pgflume-guard");  // Whoever kills the program by its name must miss it.
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      if (standard != lifeline && standard != guarded) ::close(standard);
    }
    char byte = 0;
    while (::read(lifeline, &byte, 1) < 0 && errno == EINTR) continue;
    last_act();
    ::_exit(0);
  }

  /// Nothing is written to this pipe. The child waits for it to be closed.
  file_descriptor lifeline_;
  pid_t child_ = -1;
};

}  // namespace pgflume::files
