#include "transfer/query_scope.hpp"

#include "session/sql_shape.hpp"
#include "transfer/catalog.hpp"

namespace pgflume::transfer {
namespace {

// The transaction's locks keep the columns as they were described, and it keeps a pooler on the
// session whose settings were read. A procedure may want to commit by itself.
bool needs_transaction(const query& statement, const export_options& options) {
  return !options.snapshot.empty() ||
         (options.wire == wire_mode::automatic && !session::is_call(statement.sql()));
}

}  // namespace

query_scope::query_scope(connection& db, const query& statement, const export_options& options) {
  const bool imports = !options.snapshot.empty();
  if (db.state() == connection_state::in_transaction) {
    if (imports) {
      throw usage_error{"an export with a snapshot needs a connection outside any transaction"};
    }
    on_failure_ = failure_policy::spare_transaction;
  } else if (needs_transaction(statement, options)) {
    own_.emplace(db, transaction_options{imports ? isolation_level::repeatable_read
                                                 : isolation_level::session_default});
    if (imports) import_snapshot(db, options.snapshot);
    // The server is idle while a slow sink takes the last rows.
    db.execute("set local idle_in_transaction_session_timeout = 0");
  }
}

void query_scope::commit() {
  if (own_) own_->commit();
}

}  // namespace pgflume::transfer
