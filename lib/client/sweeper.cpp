#include <pgflume/detail/sweeper.hpp>

#include <condition_variable>
#include <mutex>
#include <utility>

#include "io/background.hpp"

namespace pgflume::detail {

struct sweeper::state {
  bool sleep_for(std::chrono::milliseconds interval) {
    std::unique_lock lock{mutex};
    return !woken.wait_for(lock, interval, [this] { return is_stopped; });
  }

  std::mutex mutex;
  std::condition_variable woken;
  bool is_stopped = false;
  std::thread thread;
};

sweeper::sweeper(std::chrono::milliseconds interval, std::function<void()> work)
    : state_(std::make_unique<state>()) {
  state_->thread = io::start_thread([shared = state_.get(), interval, work = std::move(work)] {
    while (shared->sleep_for(interval)) work();
  });
}

sweeper::~sweeper() { stop(); }

void sweeper::stop() noexcept {
  {
    const std::lock_guard lock{state_->mutex};
    state_->is_stopped = true;
  }
  state_->woken.notify_one();
  if (state_->thread.joinable()) state_->thread.join();
}

}  // namespace pgflume::detail
