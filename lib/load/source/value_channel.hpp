// Carries chunks of encoded rows from a program's writers to its load, and a failure back.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <pgflume/detail/load_buffer.hpp>

#include "client/engine.hpp"
#include "jobs/job_state.hpp"

namespace pgflume::detail {

/// What the writers need to know in order to encode rows.
struct value_encoding {
  std::vector<std::string> columns;
  std::vector<field_plan> fields;
  bool keeps_rejects = false;
};

/// Consecutive rows of one writer. Each is a frame, or the note of a row that was refused.
struct value_chunk {
  std::string writer{};
  std::uint64_t first_row = 0;
  bool has_refusals = false;
  std::string bytes{};
  /// Where each row ends in `bytes`.
  std::vector<std::size_t> ends{};
};

/// Stands in a chunk for a row that the client has refused.
struct refusal_note {
  /// Gives nothing for a frame. The views point into `row`.
  static std::optional<refusal_note> in(std::string_view row) noexcept;
  static bool is_one(std::string_view row) noexcept { return row.front() == '\xff'; }
  std::string encoded() const;

  std::string_view reason;
  /// The row's values as a line of CSV.
  std::string_view line;
};

/// It is safe on any thread. The first failure counts. A call that throws it to the program first
/// waits until the load has rolled back, and has let go of the program's connection.
class value_channel final : public borrower {
 public:
  // The program's threads call these.

  /// Waits until the load takes rows. The result is valid as long as the channel.
  const value_encoding& encoding();
  std::string next_writer_name();
  /// Counts a writer as having rows that `close()` would miss, until it puts a chunk that `pauses`.
  void begin_writing();
  /// Waits for room, and leaves an empty chunk in the place of this one.
  void put(value_chunk& chunk, bool pauses);
  /// Throws the failure, if there is one.
  void check();
  /// Ends the input, and waits for the load to end.
  void close();
  /// Fails the load, unless it has ended, and waits until it has.
  void abandon(std::exception_ptr cause) noexcept;
  /// Throws `connection_error` in a forked child, where nobody would answer.
  const process_mark process;

  bool excludes_caller() const noexcept override;
  void give_back() noexcept override;

  // The load's threads call these.

  void enter() noexcept { load_thread_ = std::this_thread::get_id(); }
  /// Gives the job whose queries a failure interrupts, or null.
  void watch(job_state* job);
  void open(value_encoding encoding);
  /// Replaces the chunk with the next one, or returns false at the end of the input. It calls
  /// `while_idle` now and then as it waits, and throws after a failure.
  bool take(value_chunk& chunk, const std::function<void()>& while_idle);
  void fail(std::exception_ptr cause) noexcept;
  /// Says that the load has ended, and with what failure, if any.
  void leave(std::exception_ptr cause) noexcept;

 private:
  void await_end(std::unique_lock<std::mutex>& lock) noexcept;
  void throw_any_failure(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  /// The program's threads wait for the first, and the load's for the second.
  std::condition_variable for_program_;
  std::condition_variable for_load_;
  std::optional<value_encoding> encoding_;
  std::deque<value_chunk> ready_;
  std::vector<value_chunk> spare_;
  std::size_t writers_made_ = 0;
  std::size_t writing_ = 0;
  bool is_closed_ = false;
  bool has_ended_ = false;
  std::exception_ptr failure_;
  job_state* job_ = nullptr;
  std::atomic<std::thread::id> load_thread_;
  /// The program has seen the load's end, and may use its connection again.
  std::atomic<bool> is_given_back_ = false;
  /// This is made first, since a destructor needs it and must not fail.
  const std::exception_ptr abandonment_ = std::make_exception_ptr(usage_error{
      "the load was destroyed, or its connection closed, before finish(), so nothing is loaded"});
};

}  // namespace pgflume::detail
