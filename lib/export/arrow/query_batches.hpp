#pragma once

#include "export/arrow/cursor.hpp"
#include "export/query_scope.hpp"

namespace pgflume::transfer {

/// A whole export of one statement, batch by batch. Without `commit()`, it is rolled back.
class query_batches {
 public:
  query_batches(connection& db, const query& statement, const export_options& reading,
                const arrow_options& options)
      : job_(reading.monitor),
        enrolled_(*job_, db),
        scope_((job_->begin(), db), statement, reading),
        plan_(db, statement, options),
        batch_(plan_.fields(), plan_.batch_bytes()),
        db_(db),
        statement_(statement) {
    check_casts_apply({&plan_, 1}, options);
  }

  const arrow_plan& plan() const noexcept { return plan_; }
  detail::job_state& job() const noexcept { return *job_; }

  /// The first call runs the statement. The last gives nothing.
  format::arrow::owned_array next() {
    if (!cursor_) cursor_.emplace(plan_, db_, statement_, *job_, run_options{scope_.on_failure()});
    cursor_->fill(batch_);
    if (batch_.empty()) return {};
    return take_batch(batch_, *job_);
  }

  /// After the last batch.
  void commit() {
    job_->check();
    scope_.commit();
  }

 private:
  detail::job_handle job_;
  detail::job_state::enrolment enrolled_;
  query_scope scope_;
  arrow_plan plan_;
  format::arrow::batch_builder batch_;
  connection& db_;
  query statement_;
  std::optional<arrow_cursor> cursor_;
};

}  // namespace pgflume::transfer
