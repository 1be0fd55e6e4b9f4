#include "io/background.hpp"

#include <csignal>
#include <thread>
#include <utility>

namespace pgflume::io {
namespace {

// A new thread inherits its creator's mask.
class blocked_signals {
 public:
  blocked_signals() noexcept {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  blocked_signals(const blocked_signals&) = delete;
  blocked_signals& operator=(const blocked_signals&) = delete;
  ~blocked_signals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace

void run_in_background(std::function<void()> work) {
  const blocked_signals blocked;
  std::thread{std::move(work)}.detach();
}

}  // namespace pgflume::io
