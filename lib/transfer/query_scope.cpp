#include "transfer/query_scope.hpp"

#include "session/sql_shape.hpp"
#include "transfer/catalog.hpp"
#include "transfer/table_snapshot.hpp"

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
  check_none_was_rewritten(db);
  limit_lock_waits(db, lock_patience::reading);
}

}  // namespace

query_scope::query_scope(connection& db, const query& statement, const export_options& options)
    : db_(db), imports_(!options.snapshot.empty()) {
  if (db.state() == connection_state::in_transaction) {
    if (imports_) {
      throw usage_error{"an export with a snapshot needs a connection outside any transaction"};
    }
    on_failure_ = failure_policy::spare_transaction;
  } else if (needs_transaction(statement, options)) {
    own_.emplace(db, transaction_options{imports_ ? isolation_level::repeatable_read
                                                  : isolation_level::session_default});
    if (imports_) import_snapshot(db, options.snapshot);
    // The server is idle while a slow sink takes the last rows.
    db.execute("set local idle_in_transaction_session_timeout = 0");
    if (imports_) lock_under_snapshot(db, statement);
  }
}

void query_scope::commit() {
  if (imports_) check_none_was_rewritten(db_);
  if (own_) own_->commit();
}

}  // namespace pgflume::transfer
