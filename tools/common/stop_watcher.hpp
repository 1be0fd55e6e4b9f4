#pragma once

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "common/signal_handler.hpp"

namespace pgflume::tools {

/// Stops the work of the thread that made it on SIGINT, SIGTERM or SIGHUP, at the time limit, or
/// when the reader of its output leaves. There can be one at a time, and the limit ends with it.
class stop_watcher {
 public:
  /// How long a connection should wait for the server to answer a cancel. Work that is still
  /// running a second later is killed.
  static constexpr std::chrono::seconds cancel_timeout{3};

  /// `stop` is called on another thread, again and again until the watcher is destroyed. Each call
  /// is followed by a signal that interrupts the working thread's system call. `if_killed` is
  /// printed if the work has to be killed.
  stop_watcher(std::optional<int> output_descriptor, std::function<void()> stop,
               std::string if_killed = {});
  stop_watcher(const stop_watcher&) = delete;
  stop_watcher& operator=(const stop_watcher&) = delete;
  ~stop_watcher();

  /// While it lives, that signal also reaches the thread that made it. One at a time.
  class interruptible {
   public:
    explicit interruptible(stop_watcher& watcher);
    interruptible(const interruptible&) = delete;
    interruptible& operator=(const interruptible&) = delete;
    ~interruptible();

   private:
    stop_watcher& watcher_;
  };

  /// The signal that asked for the stop, SIGPIPE for a reader that left, or 0.
  static int reason() noexcept;

 private:
  void watch(int output_descriptor) const;
  void stop_work() const;
  void nudge() const;

  std::function<void()> stop_;
  std::string if_killed_;
  pthread_t worker_ = ::pthread_self();
  mutable std::mutex guest_mutex_;
  std::optional<pthread_t> guest_;
  std::atomic<bool> is_done_ = false;
  std::list<signal_handler> handlers_;
  std::thread thread_;
};

}  // namespace pgflume::tools
