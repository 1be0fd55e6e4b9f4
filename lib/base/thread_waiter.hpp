// The ways in which a thread sleeps until another thread wakes it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace pgflume {

/// Something that one thread waits for, and another makes happen. A wait says whether it has.
class thread_waiter {
 public:
  using clock = std::chrono::steady_clock;

  void wake() {
    const std::lock_guard lock{mutex_};
    is_woken_ = true;
    woken_.notify_one();
  }
  bool wait_until(clock::time_point deadline) {
    std::unique_lock lock{mutex_};
    return woken_.wait_until(lock, deadline, [this] { return is_woken_; });
  }
  bool wait_for(std::chrono::milliseconds length) { return wait_until(clock::now() + length); }
  /// The next wait lasts until the next `wake()`.
  void rearm() {
    const std::lock_guard lock{mutex_};
    is_woken_ = false;
  }

 private:
  std::mutex mutex_;
  std::condition_variable woken_;
  bool is_woken_ = false;
};

/// False if a stop cut the pause short.
inline bool pause_unless_stopped(std::chrono::milliseconds length, const std::stop_token& stop) {
  thread_waiter stopped;
  const std::stop_callback on_stop{stop, [&] { stopped.wake(); }};
  return !stopped.wait_for(length);
}

}  // namespace pgflume
