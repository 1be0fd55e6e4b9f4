// Reads tables under one snapshot, over several connections.
#include "export/table_job.hpp"

#include <algorithm>
#include <optional>
#include <system_error>
#include <utility>

#include "catalog/sequences.hpp"
#include "export/query_reader.hpp"
#include "jobs/client_settings.hpp"

namespace pgflume::exporter {

void prefer_range_scans(connection& db) {
  db.execute_script(
      "set local enable_seqscan = off; set local max_parallel_workers_per_gather = 0; "
      "set local jit = off");
}

void stop_preferring_range_scans(connection& db) {
  db.execute_script(
      "set local enable_seqscan to default; set local max_parallel_workers_per_gather to default");
}

void check_request(const connector& connect, const table_export_options& options) {
  if (!connect) throw usage_error{"the connector is empty"};
  if (options.jobs == 0) throw usage_error{"an export needs at least one job"};
  const table_part part = options.part;
  if (part.number == 0 || part.number > part.count) {
    throw usage_error{"there is no share " + std::to_string(part.number) + " of " +
                      std::to_string(part.count) + ": shares are numbered from 1 to their count"};
  }
  if (part.count > 1 && options.each.snapshot.empty()) {
    throw usage_error{"shares add up only under one snapshot: give each the same one"};
  }
}

table_job::table_job(const connector& connect, const std::vector<table_selection>& tables,
                     const export_format& format, const table_export_options& options,
                     detail::job_state& job) try
    : connect_(connect),
      options_(options),
      job_(job),
      leader_(connect()),
      cancellable_(job, leader_),
      locks_(options.each.watch_locks, job),
      snapshot_((job.check(), leader_), tables, options, locks_,
                format.plan ? table_snapshot::use::printed : table_snapshot::use::scanned) {
  if (format.plan) make_plans(format);
  sources_ = make_sources(leader_, snapshot_, options, job);
  std::uint64_t expected = 0;
  bool knows_rows = true;
  for (const table_source& source : sources_) {
    if (const std::optional<oid> id = source.pinned()) pinned_.push_back(*id);
    knows_rows &= source.expected_rows().has_value();
    expected += source.expected_rows().value_or(0);
  }
  if (knows_rows) job.expect_rows(expected);

  // Whole tables go first: they may be long, and must not be planned as ranges are.
  for (const bool split : {false, true}) {
    for (std::size_t table = 0; table < sources_.size(); ++table) {
      if (sources_[table].is_split_by_pages() != split) continue;
      for (std::size_t at = 0; at < sources_[table].pieces(); ++at) queue_.push_back({table, at});
    }
  }
} catch (const server_error& cause) {
  if (cause.fields().position == 0) throw;
  // It counts the characters of a statement that the caller never saw.
  diagnostic fields = cause.fields();
  fields.position = 0;
  throw server_error{fields};
}

void table_job::make_plans(const export_format& format) {
  std::vector<described_query> samples;
  for (const table_selection& each : snapshot_.tables()) {
    job_.check();
    const query sample = select_from(each);
    samples.push_back(
        {sample,
         samples.empty() ? snapshot_.look().columns : catalog::describe_result(leader_, sample),
         settings()});
  }
  samples_ = catalog::with_types(leader_, std::move(samples), options_.each.output.format);
  plans_ = format.plan(leader_, samples_, job_);
}

void table_job::run(const consumer_maker& make_consumer) {
  run_threads([&](piece_taker& pieces) { feed(pieces, make_consumer); });
}

void table_job::run_threads(const thread_work& work) {
  export_ending ending{leader_};
  // With more pieces, a worker may yet need the snapshot.
  if (queue_.size() == 1 && !snapshot_.settings().changes_encoding) ending.allow_commit();
  jobs::worker_group group;
  try {
    start_workers(group, work);
    serve(group, leader_, ending, work);
  } catch (...) {
    group.fail();
  }
  group.finish();
  job_.check();
  ending.commit(snapshot_.held());
}

std::vector<files::sequence_position> table_job::read_sequences(
    const std::vector<std::string>& named) {
  std::vector<std::string> names;
  for (const table_source& each : sources_) {
    if (each.selection().sql.empty()) names.push_back(each.selection().name);
  }
  std::vector<std::string> unread;
  auto read =
      catalog::read_sequence_positions(leader_, names, named, unread, [&] { job_.check(); });
  if (!unread.empty()) {
    job_.warn("sequence_unreadable",
              "cannot read the sequence " + unread.front() +
                  (unread.size() > 1 ? " and " + std::to_string(unread.size() - 1) + " more" : "") +
                  ", so a copy will not get that position: the role needs SELECT on it");
  }
  return read;
}

void table_job::admit_workers() {
  snapshot_id_ = snapshot_.id();
  session_ = jobs::session_identity(leader_);
}

void table_job::start_workers(jobs::worker_group& group, const thread_work& work) {
  const std::size_t workers = std::min<std::size_t>(options_.jobs, queue_.size()) - 1;
  if (workers == 0 || std::ranges::any_of(sources_, &table_source::is_temporary)) return;
  admit_workers();
  try {
    for (std::size_t started = 0; started < workers; ++started) {
      group.start([this, &group, &work] { run_worker(group, work); });
    }
  } catch (const std::system_error& cause) {
    job_.note("fewer_connections",
              "going on with fewer workers, for want of threads: " + message_of(cause));
  }
}

void table_job::run_worker(jobs::worker_group& group, const thread_work& work) noexcept {
  try {
    std::optional<connection> db;
    std::optional<jobs::worker_group::pending_worker> waiting;
    std::optional<transaction> reading;
    try {
      waiting.emplace(group, db.emplace(connect_()));
      if (!join(*db, reading) || !waiting->is_accepted()) return;
    } catch (const std::exception& cause) {
      // One that is cut off at the end has no fault to report, unless it never connected.
      if (db && group.is_finishing()) return;
      return job_.note("fewer_connections",
                       "going on without a worker that could not start: " + message_of(cause));
    }
    waiting.reset();
    const detail::job_state::cancel_scope cancellable{job_, *db};
    export_ending ending{*db};
    serve(group, *db, ending, work);
    group.check();
    ending.commit(reading.value());
  } catch (...) {
    group.fail();
  }
}

bool table_job::join(connection& db, std::optional<transaction>& reading) const {
  bool has_snapshot = true;
  try {
    begin_reading(db, snapshot_.settings(), reading, snapshot_id_);
  } catch (const usage_error&) {
    // The snapshot is also missing on another server, which the check below names.
    has_snapshot = false;
    begin_reading(db, snapshot_.settings(), reading);
  }
  if (options_.on_begin) options_.on_begin(db);
  if (jobs::session_identity(db) != session_) {
    throw error{"its server, role or settings differ from the first connection's"};
  }
  if (!has_snapshot) return false;
  db.execute(read_only_sql);
  // Unlike LOCK NOWAIT, this also covers indexes, materialized views and a condition's tables.
  db.execute(worker_lock_limit_sql);
  for (const table_source& source : sources_) db.execute(locking_query(source.selection()));
  db.execute(reading_lock_limit_sql);
  return true;
}

// A function locks its tables only when it runs, and only on its own connection.
void table_job::add_checks(export_ending& ending, const table_source& source) const {
  if (source.reaches_further()) ending.expect_unchanged_tables(pinned_);
  if (!source.selection().sql.empty()) ending.expect_no_new_table();
}

void table_job::check_after_reading(connection& db, const table_source& source,
                                    const export_plan& used) const {
  export_ending ending{db};
  add_checks(ending, source);
  ending.expect_settings_of(used);
  ending.finish();
}

void table_job::serve(jobs::worker_group& group, connection& db, export_ending& ending,
                      const thread_work& work) {
  const jobs::worker_group::active_worker at_work{group, db};
  try {
    piece_taker pieces{*this, group, db, ending};
    work(pieces);
  } catch (...) {
    group.fail();
  }
}

void table_job::feed(piece_taker& pieces, const consumer_maker& make_consumer) const {
  jobs::work_meter meter{job_};
  // It goes after a failure is recorded, since that may make others fail.
  std::unique_ptr<row_consumer> consumer;
  try {
    const query_reading how{.ending = queue_.size() == 1 ? &pieces.ending_ : nullptr,
                            .check = [&] { pieces.check(); }};
    for (std::size_t last_table = 0; pieces.take(); last_table = pieces.piece_.table) {
      const std::size_t table = pieces.piece_.table;
      // A table's pieces are together in the queue.
      if (!consumer || table != last_table) {
        if (consumer) consumer->finish();
        consumer.reset();
        consumer = make_consumer(table, meter);
        pieces.ending_.expect_settings_of(plan(table));
      }
      try {
        pieces.explaining_errors([&] {
          read_query(pieces.db(), pieces.statement(), plan(table), *consumer, meter, how);
        });
      } catch (const value_error& cause) {
        throw value_error{sources_[table].describe_piece(pieces.piece_.number) + ": " +
                          message_of(cause)};
      }
    }
    if (!consumer) return;
    pieces.finish();
    consumer->finish();
  } catch (...) {
    pieces.fail();
  }
}

bool piece_taker::take() {
  const std::size_t at = reading_.next_++;
  if (at >= reading_.queue_.size()) return false;
  group_.check();
  piece_ = reading_.queue_[at];
  if (source().is_split_by_pages() && !std::exchange(prefers_ranges_, true))
    prefer_range_scans(db_);
  reading_.add_checks(ending_, source());
  return true;
}

void piece_taker::check() const {
  group_.check();
  reading_.job_.check();
}

}  // namespace pgflume::exporter
