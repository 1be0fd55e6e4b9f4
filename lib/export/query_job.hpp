#pragma once

#include <memory>
#include <utility>

#include "export/query_scope.hpp"
#include "jobs/lock_watch.hpp"

namespace pgflume::transfer {

/// The export of one statement, on the caller's connection. Without `commit()`, it is rolled back.
class query_job {
 public:
  /// Begins the transaction and plans. All but the statement must outlive it.
  query_job(connection& db, const query& statement, const export_format& format,
            const export_options& options, detail::job_state& job)
      : db_(db),
        statement_(statement),
        job_(job),
        enrolled_(job, db),
        locks_(options.watch_locks, job, db),
        scope_(db, statement, options),
        plan_(std::move(format.plan(db, {statement}, job).front())) {}

  const export_plan& plan() const noexcept { return *plan_; }

  query_reader make_reader(row_consumer& consumer, work_meter& meter) const {
    return {db_, statement_, *plan_, consumer, meter, {scope_.on_failure()}};
  }

  /// After the last row.
  void commit() {
    job_.check();
    plan_->check_settings(db_);
    scope_.commit();
  }

 private:
  connection& db_;
  query statement_;
  detail::job_state& job_;
  detail::job_state::enrolment enrolled_;
  lock_watch locks_;
  query_scope scope_;
  std::unique_ptr<export_plan> plan_;
};

}  // namespace pgflume::transfer
