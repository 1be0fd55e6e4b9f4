// Exports one statement on the caller's connection.
#include "export/query_job.hpp"

#include <utility>

#include "base/pending_output.hpp"
#include "catalog/locked_tables.hpp"
#include "export/query_reader.hpp"
#include "export/statement_scope.hpp"
#include "format/write/failed_ending.hpp"

namespace pgflume::exporter {
namespace {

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

// Sets the scope up, and describes the statement in it.
described_query begin_and_describe(statement_scope& scope, const query& statement,
                                   const std::string& snapshot, jobs::lock_watch& locks) {
  connection& db = scope.db;
  std::vector<query> first{locks.introduction()};
  // A procedure may commit, which no transaction of the export's would allow.
  if (!session::is_call(statement.sql())) first.push_back(scope.settings.ask_about_timeouts());
  // A snapshot and an encoding must be there before the statement is read. The other settings only
  // shape its output, and are seldom wrong, so they are looked at along with it.
  const bool sets_up_first = !snapshot.empty() || !has_exact_encoding(db);
  if (sets_up_first) {
    client::fetch_together(db, std::exchange(first, {}));
    scope.settings.find(db, catalog::read_settings(db));
    if (snapshot.empty()) {
      scope.apply_settings();
    } else {
      begin_reading(db, scope.settings, scope.own, snapshot);
      lock_under_snapshot(db, statement);
    }
  }
  described_query sample{statement, {}, {}};
  first.push_back(catalog::ask_settings(db, sample.settings));
  scope.begin(std::move(first), statement,
              [&](const query& sent) { sample.columns = catalog::describe_result(db, sent); });
  if (!sets_up_first && scope.settings.find(db, sample.settings)) {
    scope.apply_settings();
    sample.settings = catalog::read_settings(db);
  }
  return sample;
}

// A notice handler may throw after the server has committed.
void commit_writes(const std::function<void()>& commit) try { commit(); } catch (const error&) {
  throw;
} catch (const std::exception& cause) {
  throw commit_unknown_error{"the transaction may or may not have committed: " + message_of(cause)};
}

// The output of a DELETE … RETURNING is the only copy of its rows once that commits. So the output
// is whole and synced first, and is spoiled afterwards only if the commit has certainly failed.
void finish_and_commit(export_file& file, byte_sink& sink, const format_options& options,
                       connection& db, const std::function<void()>& commit) {
  // Most readers stop at this format's end marker, and would miss an ending that came after it.
  if (options.format == file_format::arrow_stream) db.execute("set constraints all immediate");
  const std::string ending = format::failed_ending(options, true);
  file.finish();
  try {
    sink.sync_then([&] { commit_writes(commit); });
  } catch (const commit_unknown_error&) {
    throw;
  } catch (...) {
    sink.abandon(ending);
    throw;
  }
}

}  // namespace

job_stats query_to_sink(const export_format& format, connection& db, const query& statement,
                        byte_sink& sink, const export_options& options) {
  // First, so that not even a refusal leaves an empty output that can be committed.
  detail::pending_output output{sink};
  format.check_options();
  const detail::job_handle job{options.monitor};
  job->begin();
  const bool joins = db.state() == connection_state::in_transaction;
  const bool imports = !options.snapshot.empty();
  if (joins && imports)
    throw usage_error{"an export with a snapshot needs a connection outside any transaction"};

  const detail::job_state::cancel_scope cancellable{*job, db};
  jobs::lock_watch locks{options.watch_locks, *job};
  statement_scope scope{db};
  described_query sample = begin_and_describe(scope, statement, options.snapshot, locks);
  job->check();
  const plan_list plans =
      format.plan(db, catalog::with_types(db, {std::move(sample)}, options.output.format), *job);
  const export_plan& plan = *plans.front();

  export_ending ending{db};
  ending.expect_settings_of(plan);
  if (imports) {
    ending.expect_unchanged_tables();
    ending.expect_no_new_table();
  }
  const std::string& sql = statement.sql();
  if (scope.own && !scope.settings.changes_encoding && !session::is_write(sql) &&
      session::size_of_writing_with(sql) == 0) {
    ending.allow_commit();
  }

  const std::unique_ptr<export_file> file = plan.open(sink, *job);
  file->fill([&] {
    jobs::work_meter meter{*job};
    const std::unique_ptr<row_consumer> consumer = file->make_consumer(meter);
    read_query(db, statement, plan, *consumer, meter,
               {.ending = joins || scope.own ? &ending : nullptr, .spares_transaction = joins});
    consumer->finish();
  });
  const auto commit = [&] {
    job->check();
    ending.finish();
    scope.undo_settings();
    if (scope.own) ending.commit(*scope.own);
  };
  if (scope.own && ending.may_have_written()) {
    finish_and_commit(*file, sink, options.output, db, commit);
  } else {
    commit();
    file->finish();
  }
  output.finish();
  return job->end();
}

}  // namespace pgflume::exporter
