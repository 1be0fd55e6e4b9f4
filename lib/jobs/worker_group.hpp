#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include <pgflume/connection.hpp>

#include "base/file_descriptor.hpp"

namespace pgflume::jobs {

/// The threads of one job. The first to fail stops the rest, and none is waited for that has not
/// yet started to work.
class worker_group {
 public:
  /// A worker's wait to start, which may be long behind a pooler. If the group finishes while this
  /// lives, the connection is cut.
  class pending_worker {
   public:
    pending_worker(worker_group& group, connection& db);
    ~pending_worker();

    /// Ends the wait. False if the group has finished.
    bool is_accepted();

   private:
    worker_group& group_;
    // A duplicate, since the connection closes its own whenever it fails.
    file_descriptor socket_;
  };

  /// While this lives, another's failure cancels the connection's query.
  class active_worker {
   public:
    active_worker(worker_group& group, connection& db);
    active_worker(const active_worker&) = delete;
    active_worker& operator=(const active_worker&) = delete;
    /// After a failure, returns only when every other worker has ended too.
    ~active_worker();

   private:
    worker_group& group_;
    connection& db_;
  };

  ~worker_group() { dismiss(); }

  /// `work` must not throw.
  void start(std::function<void()> work) { threads_.emplace_back(std::move(work)); }
  /// Keeps the exception being handled, if it is the first.
  void fail() noexcept;
  /// Throws after a failure, to stop the caller too.
  void check() const;
  bool is_finishing() const noexcept { return finishing_; }
  /// Waits for those at work, and throws the first failure.
  void finish();

 private:
  void dismiss() noexcept;

  std::mutex mutex_;
  std::condition_variable worker_ended_;
  std::vector<int> waiting_sockets_;
  std::vector<connection*> working_;
  std::exception_ptr first_failure_;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> finishing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace pgflume::jobs
