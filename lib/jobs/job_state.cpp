#include "jobs/job_state.hpp"

#include <algorithm>
#include <utility>

#include "base/thread_waiter.hpp"

namespace pgflume {
namespace detail {

job_state::cancel_scope::cancel_scope(job_state& job, connection& db) : job_(job), db_(db) {
  const std::lock_guard lock{job_.mutex_};
  job_.connections_.push_back(&db_);
}

job_state::cancel_scope::~cancel_scope() {
  const std::lock_guard lock{job_.mutex_};
  job_.connections_.erase(std::find(job_.connections_.begin(), job_.connections_.end(), &db_));
}

job_state::job_state(job_monitor::warning_handler on_warning, job_monitor::warning_handler on_note)
    : on_warning_(std::move(on_warning)), on_note_(std::move(on_note)) {}

void job_state::begin() {
  check();
  const std::lock_guard lock{mutex_};
  stats_ = {};
  running_since_ = clock::now();
}

job_stats job_state::end() {
  const std::lock_guard lock{mutex_};
  stats_ = stats_locked();
  running_since_.reset();
  return stats_;
}

job_stats job_state::stats() const {
  const std::lock_guard lock{mutex_};
  return stats_locked();
}

job_stats job_state::stats_locked() const {
  job_stats now = stats_;
  if (running_since_) now.elapsed = clock::now() - *running_since_;
  return now;
}

void job_state::add(const job_stats& more) {
  const std::lock_guard lock{mutex_};
  stats_.rows += more.rows;
  stats_.bytes += more.bytes;
  stats_.waiting_for_server += more.waiting_for_server;
  stats_.converting += more.converting;
  stats_.in_files += more.in_files;
}

void job_state::expect_rows(std::uint64_t estimate) {
  const std::lock_guard lock{mutex_};
  stats_.expected_rows = estimate;
}

void job_state::warn(const char* code, const message_text& message) {
  const std::lock_guard lock{warning_mutex_};
  if (on_warning_) on_warning_({message.text(), message.remedies(), code});
}

void job_state::note(const char* code, const message_text& message) {
  if (!on_note_) return warn(code, message);
  const std::lock_guard lock{warning_mutex_};
  on_note_({message.text(), message.remedies(), code});
}

void job_state::cancel() noexcept {
  cancelled_ = true;
  interrupt();
}

void job_state::interrupt() noexcept {
  const std::lock_guard lock{mutex_};
  for (connection* db : connections_) db->cancel();
}

void job_state::check() const {
  if (cancelled_) throw_cancelled("the job was cancelled");
}

job_handle::job_handle(job_monitor* monitor, std::optional<std::chrono::milliseconds> timeout)
    : state_(monitor != nullptr ? *access::state(*monitor) : own_) {
  if (!timeout) return;
  // A job with no time at all must not outrun the timer.
  if (timeout->count() <= 0) {
    has_timed_out_ = true;
    state_.cancel();
  } else {
    timer_ = std::jthread{
        [this, limit = *timeout](const std::stop_token& end) { cancel_after(limit, end); }};
  }
}

void job_handle::cancel_after(std::chrono::milliseconds limit, const std::stop_token& end) {
  // A longer wait could overflow the clock.
  constexpr std::chrono::milliseconds longest = std::chrono::years{100};
  while (pause_unless_stopped(std::min(limit, longest), end)) {
    if (!state_.is_cancelled()) has_timed_out_ = true;
    state_.cancel();
    limit = std::chrono::milliseconds{50};
  }
}

}  // namespace detail

job_monitor::job_monitor(warning_handler on_warning, warning_handler on_note)
    : state_(std::make_unique<detail::job_state>(std::move(on_warning), std::move(on_note))) {}

job_monitor::~job_monitor() = default;

job_stats job_monitor::stats() const { return state_->stats(); }

void job_monitor::cancel() noexcept { state_->cancel(); }

}  // namespace pgflume
