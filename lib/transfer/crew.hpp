#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include <pgflume/connection.hpp>

#include "transfer/file_descriptor.hpp"

namespace pgflume::transfer {

/// The threads of one job. The first to fail stops the rest, and none is waited for that has not
/// yet started to work.
class crew {
 public:
  /// A worker's wait to start, which may be long behind a pooler. If the crew finishes while this
  /// lives, the connection is cut.
  class application {
   public:
    application(crew& team, connection& db);
    application(const application&) = delete;
    application& operator=(const application&) = delete;
    ~application();

    /// Ends the wait. False if the crew has finished.
    bool is_accepted();

   private:
    crew& team_;
    // A duplicate, since the connection closes its own whenever it fails.
    file_descriptor socket_;
  };

  /// While this lives, another's failure cancels the connection's query.
  class shift {
   public:
    shift(crew& team, connection& db);
    shift(const shift&) = delete;
    shift& operator=(const shift&) = delete;
    /// After a failure, returns only when every other shift has ended too.
    ~shift();

   private:
    crew& team_;
    connection& db_;
  };

  crew() = default;
  crew(const crew&) = delete;
  crew& operator=(const crew&) = delete;
  ~crew() { dismiss(); }

  /// `work` must not throw.
  void hire(std::function<void()> work) { threads_.emplace_back(std::move(work)); }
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
  std::condition_variable shift_ended_;
  std::vector<int> waiting_sockets_;
  std::vector<connection*> working_;
  std::exception_ptr first_failure_;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> finishing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace pgflume::transfer
