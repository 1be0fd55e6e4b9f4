#include "export/query_scope.hpp"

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

query_scope::query_scope(connection& db, const query& statement, const export_options& options)
    : db_(db), imports_(!options.snapshot.empty()) {
  const bool joins = db.state() == connection_state::in_transaction;
  if (joins && imports_) {
    throw usage_error{"an export with a snapshot needs a connection outside any transaction"};
  }
  const exact_settings settings{db};
  if (joins) {
    on_failure_ = failure_policy::spare_transaction;
    undoing_sql_ = settings.sql_to_undo();
    if (!settings.empty()) db.execute_script(settings.sql_to_apply());
  } else if (!settings.empty() || needs_transaction(statement, options)) {
    own_.emplace(begin_reading(
        db, settings,
        imports_ ? isolation_level::repeatable_read : isolation_level::session_default));
    if (!imports_) return;
    import_snapshot(db, options.snapshot);
    lock_under_snapshot(db, statement);
  }
}

query_scope::~query_scope() {
  try {
    // A transaction that has failed loses the settings when it is rolled back.
    if (db_.state() == connection_state::in_transaction) undo_settings();
  } catch (const std::exception&) {  // The caller gets the first failure.
  }
}

void query_scope::undo_settings() {
  if (!undoing_sql_.empty()) db_.execute_script(std::exchange(undoing_sql_, {}));
}

void query_scope::commit() {
  if (imports_) {
    check_tables_are_as_seen(db_);
    check_no_table_is_new(db_);
  }
  undo_settings();
  if (own_) own_->commit();
}

}  // namespace pgflume::transfer
