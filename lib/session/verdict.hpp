#pragma once

#include <exception>
#include <optional>

#include <pgflume/diagnostic.hpp>
#include <pgflume/summary.hpp>

namespace pgflume::session {

/// Why the client no longer wants a query's rows.
enum class stop_reason { none, left_early, cancelled, timed_out };

struct verdict_flags {
  stop_reason stop = stop_reason::none;
  bool is_commit = false;
  bool has_described_parameters = false;
  bool has_bound = false;
  /// The row limit was reached.
  bool is_suspended = false;
  bool cancel_wanted = false;
  bool has_rows_for_caller = false;
  /// The client failed the transaction itself, since the server outran the cancel or had not been
  /// sent all.
  bool aborted_by_client = false;
  /// A range was left early, and its statement had written something.
  bool has_undone_write = false;
};

/// All that happened to one exchange, from which its caller's result follows.
struct verdict : verdict_flags {
  /// `cancel()` or the timeout, as opposed to leaving early.
  bool interrupted() const noexcept {
    return stop == stop_reason::cancelled || stop == stop_reason::timed_out;
  }

  /// The summary, or throws. Only ReadyForQuery makes it final.
  summary conclude() const;

  /// Starts afresh. Assigning a new one would also fill the room of a whole `diagnostic`.
  void clear() noexcept {
    static_cast<verdict_flags&>(*this) = {};
    clear_progress();
    server_failure.reset();
    client_failure = nullptr;
  }
  void clear_progress() noexcept {
    progress.rows = row_bytes = 0;
    progress.command.clear();
  }

  summary progress;
  /// What the rows took on the wire, either way.
  std::uint64_t row_bytes = 0;
  std::optional<diagnostic> server_failure;
  std::exception_ptr client_failure;
};

}  // namespace pgflume::session
