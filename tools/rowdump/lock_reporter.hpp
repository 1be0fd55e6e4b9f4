#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include <pgflume/job_monitor.hpp>

#include "common/login.hpp"

namespace pgflume::tools {

/// While it lives, says which lock the source's first connection has long been waiting for. It asks
/// on a connection of its own, and only while no rows come.
class lock_reporter {
 public:
  /// Before the first connection is taken. Both must outlive it, and `monitor` may be null.
  lock_reporter(connection_source& source, const job_monitor* monitor);
  lock_reporter(const lock_reporter&) = delete;
  lock_reporter& operator=(const lock_reporter&) = delete;
  ~lock_reporter();

 private:
  void watch() noexcept;
  /// False once it is time to stop.
  bool sleep(std::chrono::seconds pause);
  std::string describe_wait() const;

  const connection_source& source_;
  const job_monitor* monitor_;
  int backend_;
  std::mutex mutex_;
  std::condition_variable ended_;
  bool has_ended_ = false;
  std::thread thread_;
};

}  // namespace pgflume::tools
