#include "export/query_job.hpp"

#include <utility>

#include "catalog/locked_tables.hpp"
#include "client/together.hpp"
#include "export/table_snapshot.hpp"
#include "session/sql_shape.hpp"

namespace pgflume::exporter {
namespace {

// The transaction's locks keep the columns as they were described, and it keeps a pooler on the
// session whose settings were read. It also holds a write back until the output is whole. A
// procedure may want to commit by itself.
bool needs_transaction(const query& statement, const export_options& options) {
  return !options.snapshot.empty() || !session::is_call(statement.sql());
}

// Describing a statement locks the tables that it names. Partitions, and the tables that functions
// read, are locked only as it runs.
void lock_under_snapshot(connection& db, const query& statement) {
  db.execute(starting_lock_limit_sql);
  try {
    catalog::describe_result(db, statement);
  } catch (const server_error& cause) {
    explain_lock_timeout(cause, "a table of the query");
    throw;
  }
  std::string fault;
  client::fetch_together(
      db, {catalog::ask_for_changed_table(fault, catalog::late_partitions::refused)});
  if (!fault.empty()) throw error{fault};
  db.execute(reading_lock_limit_sql);
}

}  // namespace

query_job::query_job(connection& db, query statement, const export_format& format,
                     const export_options& options, detail::job_state& job)
    : db_(db),
      statement_(std::move(statement)),
      job_(job),
      cancellable_(job, db),
      locks_(options.watch_locks, job),
      imports_(!options.snapshot.empty()) {
  const bool joins = settings_.is_callers_transaction;
  if (joins && imports_) {
    throw usage_error{"an export with a snapshot needs a connection outside any transaction"};
  }

  // A snapshot and an encoding must be there before the statement is read. The other settings only
  // shape its output, and are seldom wrong, so they are looked at along with it.
  std::vector<query> first{locks_.introduction()};
  // A procedure may commit, which no transaction of the export's would allow.
  if (!session::is_call(statement_.sql())) first.push_back(settings_.ask_about_timeouts());
  const bool sets_up_first = imports_ || !has_exact_encoding(db);
  if (sets_up_first) {
    client::fetch_together(db, std::exchange(first, {}));
    settings_.find(db, catalog::read_settings(db));
    set_up_exactly(options);
  }
  described_query sample = describe(std::move(first), db.state() == connection_state::idle &&
                                                          needs_transaction(statement_, options));
  const bool lacks_transaction =
      db.state() == connection_state::idle && !settings_.applying_sql.empty();
  if (!sets_up_first && (settings_.find(db, sample.settings) || lacks_transaction)) {
    set_up_exactly(options);
    sample.settings = catalog::read_settings(db);
  }
  job.check();
  plan_ = std::move(
      format.plan(db, catalog::with_types(db, {std::move(sample)}, options.output.format), job)
          .front());

  ending_.expect_settings_of(*plan_);
  if (imports_) {
    ending_.expect_unchanged_tables();
    ending_.expect_no_new_table();
  }
  const std::string& sql = statement_.sql();
  if (own_ && !settings_.changes_encoding && !session::is_write(sql) &&
      session::size_of_writing_with(sql) == 0) {
    ending_.allow_commit();
  }
}

void query_job::set_up_exactly(const export_options& options) {
  if (db_.state() == connection_state::in_transaction) {
    if (!settings_.applying_sql.empty()) db_.execute_script(settings_.applying_sql);
  } else if (imports_) {
    begin_reading(db_, settings_, own_, options.snapshot);
    lock_under_snapshot(db_, statement_);
  } else if (!settings_.applying_sql.empty()) {
    begin_reading(db_, settings_, own_, {}, isolation_level::session_default);
  }
}

described_query query_job::describe(std::vector<query> first, bool begins) {
  types::session_settings settings;
  std::optional<column_list> columns;
  first.push_back(catalog::ask_settings(db_, settings));
  const auto send = [&] {
    columns = catalog::describe_result(db_, client::preceded_by(first, statement_));
  };
  if (begins) {
    client::begin_in(
        db_, {},
        [&](const query& begin) {
          first.insert(first.begin(), {begin, query{may_stand_idle_sql}});
          send();
        },
        own_);
  } else {
    send();
  }
  return {statement_, std::move(columns).value(), std::move(settings)};
}

query_job::scoped_settings::~scoped_settings() {
  try {
    // A transaction that has failed loses the settings when it is rolled back.
    if (db.state() == connection_state::in_transaction) undo();
  } catch (const std::exception&) {  // The caller gets the first failure.
  }
}

void query_job::scoped_settings::undo() {
  if (is_callers_transaction && !undoing_sql.empty())
    db.execute_script(std::exchange(undoing_sql, {}));
}

void query_job::commit() {
  job_.check();
  ending_.finish();
  settings_.undo();
  if (own_) ending_.commit(*own_);
}

}  // namespace pgflume::exporter
