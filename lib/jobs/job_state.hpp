#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include <pgflume/connection.hpp>
#include <pgflume/job_monitor.hpp>

namespace pgflume::detail {

/// What a job's threads share with each other and with whoever watches. All of it is thread-safe.
class job_state {
 public:
  using clock = std::chrono::steady_clock;

  /// While this lives, cancelling the job cancels the connection's query.
  class enrolment {
   public:
    enrolment(job_state& job, connection& db);
    enrolment(const enrolment&) = delete;
    enrolment& operator=(const enrolment&) = delete;
    ~enrolment();

   private:
    job_state& job_;
    connection& db_;
  };

  explicit job_state(job_monitor::warning_handler on_warning = {},
                     job_monitor::warning_handler on_note = {});

  /// Starts the clock. Throws as `check()` does.
  void begin();
  /// Stops it, and gives the final figures.
  job_stats end();
  job_stats stats() const;

  /// Adds the rows, the bytes and the three times.
  void add(const job_stats& more);
  void expect_rows(std::uint64_t estimate);
  /// For what the user may have to act on.
  void warn(std::string_view message);
  /// For what is routine.
  void note(std::string_view message);

  void cancel() noexcept;
  bool is_cancelled() const noexcept { return cancelled_; }
  /// Throws `cancelled_error` after a cancel, which may have come between two queries.
  void check() const;

 private:
  job_stats stats_locked() const;

  mutable std::mutex mutex_;
  std::mutex warning_mutex_;
  job_monitor::warning_handler on_warning_;
  job_monitor::warning_handler on_note_;
  std::vector<connection*> connections_;
  job_stats stats_;
  std::optional<clock::time_point> running_since_;
  std::atomic<bool> cancelled_ = false;
};

/// The state of the caller's monitor, or else one of the job's own.
class job_handle {
 public:
  explicit job_handle(job_monitor* monitor)
      : state_(monitor != nullptr ? *access::state(*monitor) : own_) {}
  job_state& operator*() const noexcept { return state_; }
  job_state* operator->() const noexcept { return &state_; }

 private:
  job_state own_;
  job_state& state_;
};

}  // namespace pgflume::detail
