#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include <pgflume/job_monitor.hpp>

namespace pgflume::tools {

/// Shows a job's progress while it lives, if standard error is a terminal, and then erases it.
class progress_bar {
 public:
  explicit progress_bar(const job_monitor& monitor);
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;
  ~progress_bar();

 private:
  void redraw_until_done(const job_monitor& monitor);

  std::mutex mutex_;
  std::condition_variable ended_;
  bool is_done_ = false;
  std::thread thread_;
};

}  // namespace pgflume::tools
