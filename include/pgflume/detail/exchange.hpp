#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <pgflume/batch_view.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/query_state.hpp>
#include <pgflume/detail/row_formats.hpp>
#include <pgflume/detail/step.hpp>
#include <pgflume/detail/view_check.hpp>
#include <pgflume/notification.hpp>
#include <pgflume/prepared_statement.hpp>
#include <pgflume/result.hpp>
#include <pgflume/summary.hpp>

namespace pgflume::detail {

class engine;

/// One request from its start to its end, for any driver: nothing here blocks. It remembers the
/// end, so it never disturbs a later request. Destroyed before the end, it closes the connection.
class PGFLUME_API exchange {
 public:
  exchange(std::shared_ptr<engine> driven, purpose goal, const query_state& statement,
           const row_formats& typed_formats = {},
           commit_point commits = commit_point::with_statement);
  exchange(const exchange&) = delete;
  exchange& operator=(const exchange&) = delete;
  ~exchange();

  /// At the end it returns `done` or throws, and does the same on every later call.
  progress advance();
  bool has_ended() const noexcept { return ended_; }

  /// Drops the rest, and cancels the query unless that would abort a transaction.
  void leave() noexcept;
  /// Leaves, for a caller who will not ask how it ended. Says whether the exchange is over, which
  /// inside a transaction it is at once. If the caller leaves `silently`, by no exception, then the
  /// connection's next request reports a write that this undoes.
  bool drop(bool silently) noexcept;
  /// For a handler, once the exchange is over: throws the current exception again. If that is about
  /// the rows of a statement which has committed all the same, its message then says so.
  [[noreturn]] void rethrow_with_outcome() const;
  /// Leaves, and ends with this error.
  void fail(std::exception_ptr error) noexcept;

  /// After `described`. Empty for a statement that returns no result.
  const column_list& columns() const noexcept;
  bool returns_result() const noexcept { return columns_ != nullptr; }
  /// After `rows`, until the next `advance()`.
  batch_view batch() const noexcept;
  /// The same for `purpose::read_field`.
  const field_piece& piece() const noexcept;
  /// Adds the batch to `take_result()`.
  void keep_batch();

  /// One for each preceding or following statement that has completed.
  std::vector<result>& preceding_results() noexcept { return preceding_results_; }

  /// After `wants_data`, more can be added until this is true. Then advance again.
  bool is_full() const noexcept;
  /// Queues one execution of a pipeline, and empties `parameters`.
  void add_execution(parameter_list& parameters);
  /// Queues the next bytes of a COPY FROM STDIN, which need not end with a row.
  void add_copy_data(std::string_view bytes);
  void end_data();

  // After `done`.
  const summary& ending() const noexcept { return ending_; }
  result take_result();
  prepared_statement take_prepared(query statement);
  std::optional<notification> take_notification() noexcept;

  engine& driven() const noexcept { return *driven_; }

 private:
  progress advance_past_preceding();
  void end();
  void end_in_failure(const std::exception& cause) noexcept;

  std::shared_ptr<engine> driven_;
  std::shared_ptr<const column_list> columns_;
  std::shared_ptr<result_storage> kept_;
  std::shared_ptr<result_storage> kept_aside_;
  std::vector<result> preceding_results_;
  std::vector<std::function<void(const result&)>> result_handlers_;
  mutable lent_copy lent_;
  summary ending_;
  std::exception_ptr failure_;
  bool has_asides_;
  bool ended_ = false;
  bool has_committed_ = false;
  bool is_procedure_ = false;
  bool is_dropped_silently_ = false;
};

/// The request for `purpose::several`. Its timeout is the shortest of theirs.
PGFLUME_API query all_of(std::vector<query> statements);
/// A script or a pipeline that is to deliver its rows.
PGFLUME_API query with_rows(query statement);

}  // namespace pgflume::detail
