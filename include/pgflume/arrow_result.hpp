#pragma once

// A statement's result as Arrow's batches, for drivers. This needs no Arrow library.

#include <memory>
#include <optional>

#include <pgflume/arrow_parameters.hpp>

namespace pgflume {
namespace exporter {
class statement_reader;
}

/// The result of any statement, which runs to its end however few of its rows are read. So its
/// writes and locks are the same for every size of result and every reader.
///
/// Inside a transaction, the rows come from the server as `next()` asks for them, and the
/// connection is busy while `is_running()`. Outside one, the constructor calls `finish()`, so that
/// the statement has committed when that returns.
class PGFLUME_API arrow_result {
 public:
  /// Runs the statement, once for each of the `sets` if there are any, and waits for its first row.
  /// `db` must outlive the statement's run.
  arrow_result(connection& db, const query& statement, std::optional<arrow_parameters> sets = {},
               const arrow_options& options = {});
  arrow_result(const arrow_result&) = delete;
  arrow_result& operator=(const arrow_result&) = delete;
  /// Calls `discard()`. An error there has failed the transaction, so it is not thrown.
  ~arrow_result();

  /// The caller releases it. It has no columns if the statement returns no rows.
  [[nodiscard]] ArrowSchema schema() const;
  /// The next batch, which the caller releases. At the end its `release` is null. Once this has
  /// thrown, it throws the same again. A `value_error` leaves the statement running.
  [[nodiscard]] ArrowArray next();

  bool is_running() const noexcept;
  /// Runs the statement to its end, and keeps the unread rows for `next()`: beyond 1 MiB, in a file
  /// in `TMPDIR`. It throws the statement's error. A failure of that file is for `next()` to throw.
  void finish();
  /// The same, but drops the unread rows.
  void discard();
  /// Nothing while the statement runs, or if it has failed.
  const std::optional<summary>& ending() const noexcept;

 private:
  std::unique_ptr<exporter::statement_reader> state_;
};

}  // namespace pgflume
