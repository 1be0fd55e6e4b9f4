#include "export/query_job.hpp"

#include <utility>

#include "export/catalog.hpp"
#include "export/snapshot_checks.hpp"
#include "export/table_snapshot.hpp"
#include "session/sql_shape.hpp"

namespace pgflume::transfer {
namespace {

// The transaction's locks keep the columns as they were described, and it keeps a pooler on the
// session whose settings were read. A procedure may want to commit by itself.
bool needs_transaction(const query& statement, const export_options& options) {
  return !options.snapshot.empty() ||
         (options.wire == wire_mode::automatic && !session::is_call(statement.sql()));
}

// Describing a statement locks the tables that it names. Partitions, and the tables that functions
// read, are locked only as it runs.
void lock_under_snapshot(connection& db, const query& statement) {
  limit_lock_waits(db, lock_patience::joining_export);
  try {
    describe_result(db, statement);
  } catch (const server_error& cause) {
    explain_lock_timeout(cause, "a table of the query");
    throw;
  }
  check_tables_are_as_seen(db);
  limit_lock_waits(db, lock_patience::reading);
}

}  // namespace

query_job::query_job(connection& db, query statement, const export_format& format,
                     const export_options& options, detail::job_state& job)
    : db_(db),
      statement_(std::move(statement)),
      job_(job),
      enrolled_(job, db),
      locks_(options.watch_locks, job, db),
      imports_(!options.snapshot.empty()) {
  begin(options);
  plan_ = std::move(format.plan(db, {statement_}, job).front());
}

void query_job::begin(const export_options& options) {
  const bool joins = db_.state() == connection_state::in_transaction;
  if (joins && imports_) {
    throw usage_error{"an export with a snapshot needs a connection outside any transaction"};
  }
  const exact_settings settings = find_exact_settings(db_);
  if (joins) {
    on_failure_ = failure_policy::spare_transaction;
    borrowed_.undoing_sql = settings.undoing_sql;
    if (!settings.applying_sql.empty()) db_.execute_script(settings.applying_sql);
  } else if (!settings.applying_sql.empty() || needs_transaction(statement_, options)) {
    own_.emplace(begin_reading(
        db_, settings,
        imports_ ? isolation_level::repeatable_read : isolation_level::session_default));
    if (!imports_) return;
    import_snapshot(db_, options.snapshot);
    lock_under_snapshot(db_, statement_);
  }
}

query_job::borrowed_settings::~borrowed_settings() {
  try {
    // A transaction that has failed loses the settings when it is rolled back.
    if (db.state() == connection_state::in_transaction) undo();
  } catch (const std::exception&) {  // The caller gets the first failure.
  }
}

void query_job::borrowed_settings::undo() {
  if (!undoing_sql.empty()) db.execute_script(std::exchange(undoing_sql, {}));
}

void query_job::commit() {
  job_.check();
  plan_->check_settings(db_);
  if (imports_) {
    check_tables_are_as_seen(db_);
    check_no_table_is_new(db_);
  }
  borrowed_.undo();
  if (own_) own_->commit();
}

}  // namespace pgflume::transfer
