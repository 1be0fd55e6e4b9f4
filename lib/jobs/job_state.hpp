#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include <pgflume/connection.hpp>
#include <pgflume/job_monitor.hpp>

namespace pgflume::detail {

/// What a job's threads share with each other and with whoever watches. All of it is thread-safe.
class job_state {
 public:
  using clock = std::chrono::steady_clock;

  /// While this lives, cancelling the job cancels the connection's query.
  class cancel_scope {
   public:
    cancel_scope(job_state& job, connection& db);
    cancel_scope(const cancel_scope&) = delete;
    cancel_scope& operator=(const cancel_scope&) = delete;
    ~cancel_scope();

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
  /// Tells the user what they may have to act on. `code` is a literal that names the kind of
  /// message.
  void warn(const char* code, const message_text& message);
  /// Tells the user what is routine.
  void note(const char* code, const message_text& message);

  void cancel() noexcept;
  /// Cancels the queries that are running, and leaves the monitor fit for another job.
  void interrupt() noexcept;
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
  /// From `timeout` on, the job is cancelled again and again, since a cancel misses a query that is
  /// about to start. So end a `cancel_scope` before a query that must not be cancelled.
  explicit job_handle(job_monitor* monitor, std::optional<std::chrono::milliseconds> timeout = {});

  job_state& operator*() const noexcept { return state_; }
  job_state* operator->() const noexcept { return &state_; }

  /// Calls `work`. A `cancelled_error` that the time limit caused becomes a `timeout_error`.
  template <class Work>
  decltype(auto) run(Work&& work) const {
    try {
      return std::forward<Work>(work)();
    } catch (const cancelled_error& cause) {
      if (!has_timed_out_) throw;
      diagnostic fields = cause.fields();
      fields.message = "the job reached its timeout";
      throw query_timeout_error{fields, cause.outcome()};
    }
  }

 private:
  void cancel_after(std::chrono::milliseconds limit, const std::stop_token& end);

  job_state own_;
  job_state& state_;
  std::atomic<bool> has_timed_out_ = false;
  std::jthread timer_;
};

}  // namespace pgflume::detail
