// Runs one statement on the caller's connection, and gives its rows as Arrow's batches.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <pgflume/arrow_parameters.hpp>
#include <pgflume/detail/blocking_exchange.hpp>

#include "export/arrow/plan.hpp"
#include "export/arrow/unread_rows.hpp"
#include "export/statement_scope.hpp"
#include "format/arrow/batch_builder.hpp"

namespace pgflume::exporter {

/// Queues sets until the connection has enough to send. Returns false once it has them all.
bool queue_sets(detail::arrow_parameter_rows& sets, detail::parameter_list& set,
                detail::exchange& sending);

/// Outside a transaction, a statement that returns rows gets one of its own. The `exact_settings`
/// hold until `commit()`.
class statement_reader {
 public:
  /// Describes the statement, and does not run it yet.
  statement_reader(connection& db, const query& statement, std::optional<arrow_parameters> sets,
                   const arrow_options& options);
  statement_reader(const statement_reader&) = delete;
  statement_reader& operator=(const statement_reader&) = delete;
  /// Before `commit()`, this undoes a transaction of its own.
  ~statement_reader() { abandon(); }

  /// Null if the statement returns no rows.
  const arrow_plan* plan() const noexcept { return plan_.get(); }

  /// Sends the statement, and waits for its first rows or its end.
  void start();
  bool is_running() const noexcept { return running_.has_value(); }
  /// Gives nothing at the end.
  format::arrow::owned_array next();
  /// Receives the rest of the rows, and keeps them for `next()` if that is wanted.
  void run_to_end(bool keeps_rows);
  /// Ends the statement's own transaction, or takes its settings out of the caller's.
  void commit();
  const std::optional<summary>& ending() const noexcept { return ending_; }

 private:
  void describe(const query& statement);
  std::string_view receive();
  void keep(std::string_view messages);
  void abandon() noexcept;

  connection& db_;
  query statement_;
  /// Empty unless there are several sets, or none.
  std::optional<arrow_parameters> sets_;
  detail::parameter_list set_;
  bool has_more_sets_ = false;
  bool wants_sets_ = false;

  arrow_output output_;
  export_options defaults_;
  statement_scope scope_{db_};
  std::unique_ptr<arrow_plan> plan_;

  std::optional<detail::blocking_exchange> running_;
  std::optional<summary> ending_;
  /// The messages that are next in turn. They lie in the connection's buffer, or in `kept_`.
  std::string_view messages_;
  std::optional<unread_rows> kept_;
  std::optional<format::arrow::batch_builder> batch_;
  std::uint64_t converted_rows_ = 0;
  /// Why `next()` can give no more rows.
  std::exception_ptr failure_;
};

}  // namespace pgflume::exporter
