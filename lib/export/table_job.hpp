// Reads tables under one snapshot, over several connections.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/table_export.hpp>

#include "export/export_ending.hpp"
#include "export/export_plan.hpp"
#include "export/table_source.hpp"
#include "files/manifest.hpp"
#include "jobs/lock_watch.hpp"
#include "jobs/worker_group.hpp"

namespace pgflume::exporter {

/// Turns sequential scans off, so that the planner reads only each range's pages.
void prefer_range_scans(connection& db);
void stop_preferring_range_scans(connection& db);

/// Throws `usage_error` for what no job could do.
void check_request(const connector& connect, const table_export_options& options);

/// Each thread calls it whenever it turns to another table, given by its position.
using consumer_maker = std::function<std::unique_ptr<row_consumer>(std::size_t, jobs::work_meter&)>;

class piece_taker;
/// All that one thread does. It must take pieces until none is left, or else throw.
using thread_work = std::function<void(piece_taker&)>;

/// Reads tables under one snapshot. Its pieces form one queue, which the leader, the connection
/// that holds the snapshot, serves like any worker. So no worker is required.
class table_job {
 public:
  /// Connects the leader, locks the tables and plans. The connector, the options and the job must
  /// outlive it. Given an empty format, it makes no plans and leaves the session's settings alone.
  table_job(const connector& connect, const std::vector<table_selection>& tables,
            const export_format& format, const table_export_options& options,
            detail::job_state& job);

  /// In the snapshot's transaction. For its thread, before `run()`.
  connection& leader() noexcept { return leader_; }
  const std::vector<table_source>& sources() const noexcept { return sources_; }
  /// Reads where the tables' sequences and the `named` ones stand, and warns of any that it cannot.
  std::vector<files::sequence_position> read_sequences(const std::vector<std::string>& named);
  const export_plan& plan(std::size_t table) const { return *plans_[table]; }
  const types::session_settings& settings() const noexcept { return snapshot_.look().settings; }
  /// The snapshot as the leader exports it. For the leader's thread, before `run()` ends.
  const std::string& snapshot_id() { return snapshot_.id(); }

  /// Returns only if every piece was written, and every transaction lasted and committed.
  void run(const consumer_maker& make_consumer);
  /// The same for threads that run the pieces' queries themselves.
  void run_threads(const thread_work& work);

  // For a job that reads the pieces itself, in place of `run()`.

  const described_queries& samples() const noexcept { return samples_; }
  /// On the leader's thread, before any `join()`.
  void admit_workers();
  /// Begins a transaction under the same snapshot and locks. False if the leader's has ended: the
  /// job then fails with the leader's own cause.
  bool join(connection& db, std::optional<transaction>& reading) const;
  /// Throws unless the rows that `db` has read of this table were the snapshot's, as planned.
  void check_after_reading(connection& db, const table_source& source,
                           const export_plan& used) const;

 private:
  friend piece_taker;
  struct piece {
    std::size_t table;
    std::size_t number;
  };

  void make_plans(const export_format& format);
  void start_workers(jobs::worker_group& group, const thread_work& work);
  void run_worker(jobs::worker_group& group, const thread_work& work) noexcept;
  void serve(jobs::worker_group& group, connection& db, export_ending& ending,
             const thread_work& work);
  void feed(piece_taker& pieces, const consumer_maker& make_consumer) const;
  void add_checks(export_ending& ending, const table_source& source) const;

  const connector& connect_;
  const table_export_options& options_;
  detail::job_state& job_;
  connection leader_;
  detail::job_state::cancel_scope cancellable_;
  jobs::lock_watch locks_;
  table_snapshot snapshot_;
  std::string snapshot_id_;
  std::string session_;
  std::vector<table_source> sources_;
  described_queries samples_;
  plan_list plans_;
  std::vector<oid> pinned_;
  std::vector<piece> queue_;
  std::atomic<std::size_t> next_ = 0;
};

/// One thread's turns at a job's queue of pieces.
class piece_taker {
 public:
  piece_taker(table_job& reading, jobs::worker_group& group, connection& db, export_ending& ending)
      : reading_(reading), group_(group), db_(db), ending_(ending) {}

  connection& db() const noexcept { return db_; }
  /// Moves on to the next piece, and prepares the connection for it. False if none is left.
  bool take();
  query statement() const { return source().piece(piece_.number); }
  /// Calls `step`, which reads the piece, and makes a server's error clearer where it can.
  void explaining_errors(const auto& step) const try { step(); } catch (const server_error& cause) {
    source().explain_rename(cause);
    throw;
  }
  /// After the last piece. Throws unless the rows that were read were the snapshot's.
  void finish() { ending_.finish(); }

  /// Throws if the job was cancelled, or if any of its threads has failed.
  void check() const;
  /// Fails the job with the exception being handled, unless it has failed already.
  void fail() noexcept { group_.fail(); }

 private:
  friend table_job;
  const table_source& source() const { return reading_.sources_[piece_.table]; }

  table_job& reading_;
  jobs::worker_group& group_;
  connection& db_;
  export_ending& ending_;
  table_job::piece piece_{};
  bool prefers_ranges_ = false;
};

}  // namespace pgflume::exporter
