#include <pgflume/export.hpp>

#include <optional>

#include <pgflume/transaction.hpp>

#include "session/sql_shape.hpp"
#include "transfer/catalog.hpp"
#include "transfer/export_plan.hpp"
#include "transfer/table_snapshot.hpp"

namespace pgflume {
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
  transfer::limit_lock_waits(db, transfer::lock_patience::joining_export);
  try {
    transfer::describe_result(db, statement);
  } catch (const server_error& cause) {
    transfer::explain_lock_timeout(cause, "a table of the query");
    throw;
  }
  transfer::check_none_was_rewritten(db);
  transfer::limit_lock_waits(db, transfer::lock_patience::reading);
}

}  // namespace

job_stats export_query(connection& db, const query& statement, byte_sink& sink,
                       const export_options& options) {
  const detail::job_handle job{options.monitor};
  const detail::job_state::enrolment enrolled{*job, db};
  job->begin();

  const bool in_callers_transaction = db.state() == connection_state::in_transaction;
  const bool imports = !options.snapshot.empty();
  if (in_callers_transaction && imports) {
    throw usage_error{"an export with a snapshot needs a connection outside any transaction"};
  }
  std::optional<transaction> own;
  if (!in_callers_transaction && needs_transaction(statement, options)) {
    own.emplace(db, transaction_options{imports ? isolation_level::repeatable_read
                                                : isolation_level::session_default});
    if (imports) transfer::import_snapshot(db, options.snapshot);
    // The server is idle while a slow sink takes the last rows.
    db.execute("set local idle_in_transaction_session_timeout = 0");
    if (imports) lock_under_snapshot(db, statement);
  }

  const transfer::export_plan plan{db, statement, options, *job};
  plan.write_header(sink);
  plan.write_rows(db, statement, sink,
                  {in_callers_transaction ? transfer::failure_policy::spare_transaction
                                          : transfer::failure_policy::cancel});
  plan.check_settings(db);
  if (imports) transfer::check_none_was_rewritten(db);
  if (own) own->commit();
  plan.write_trailer(sink);
  return job->end();
}

}  // namespace pgflume
