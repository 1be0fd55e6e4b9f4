#include <pgflume/detail/sweeper.hpp>

#include <utility>

#include "base/thread_waiter.hpp"
#include "io/background.hpp"

namespace pgflume::detail {

struct sweeper::state {
  thread_waiter stopped;
  std::thread thread;
};

sweeper::sweeper(std::chrono::milliseconds interval, std::function<void()> work)
    : state_(std::make_unique<state>()) {
  state_->thread = io::start_thread([shared = state_.get(), interval, work = std::move(work)] {
    while (!shared->stopped.wait_for(interval)) work();
  });
}

sweeper::~sweeper() { stop(); }

void sweeper::stop() noexcept {
  state_->stopped.wake();
  if (state_->thread.joinable()) state_->thread.join();
}

}  // namespace pgflume::detail
