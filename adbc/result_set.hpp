#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "arrow_data.hpp"
#include "failure.hpp"
#include "session.hpp"

namespace pgflume::adbc {

/// The rows of a statement or a partition, as the stream that a consumer gets.
class result_set final : private connection_user {
 public:
  using opener = std::function<ArrowArrayStream(connection&)>;

  /// Runs a statement, and reads a little ahead: its error then comes at once, and a small result
  /// leaves the connection free. If it `may_write`, stopping it early reads the rest, so that it
  /// has its effect. Otherwise that cancels it.
  result_set(std::shared_ptr<session> owner, bool may_write, const opener& open);
  /// For rows that a job reads over connections of its own.
  result_set(std::shared_ptr<session> owner, std::shared_ptr<job_monitor> job, held_stream rows);
  result_set(const result_set&) = delete;
  result_set& operator=(const result_set&) = delete;
  ~result_set() { abandon("it was released"); }

  /// If they have all been read, and else -1.
  std::int64_t row_count() const noexcept { return is_running_ ? -1 : rows_read_; }
  /// Stops it, unless it has ended. It takes the session's lock.
  void abandon(const char* why) noexcept;

  static ArrowArrayStream as_stream(std::shared_ptr<result_set> rows);
  /// Null unless the stream is one of these, and has failed.
  static const AdbcError* error_of(ArrowArrayStream* stream, AdbcStatusCode* status) noexcept;

 private:
  struct owned_error {
    ~owned_error();
    AdbcError error = ADBC_ERROR_INIT;
    AdbcStatusCode status = ADBC_STATUS_OK;
  };

  static result_set& in(ArrowArrayStream* stream) noexcept;
  static void release(ArrowArrayStream* stream) noexcept;
  void stop(const char* why) noexcept override;
  void read_batch();
  void end(bool undoes) noexcept;
  int next(ArrowArray* out) noexcept;

  std::shared_ptr<session> owner_;
  std::optional<session::operation> operation_;
  /// The session's, while this has it.
  connection* db_ = nullptr;
  bool may_write_ = false;
  bool has_savepoint_ = false;
  held_stream rows_;
  std::optional<schema_source> schema_;
  std::deque<held_array> ready_;
  std::int64_t rows_read_ = 0;
  std::atomic<bool> is_running_ = true;
  owned_error failure_;
};

}  // namespace pgflume::adbc
