#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/table_export.hpp>

#include "export/piece_writer.hpp"
#include "export/table_source.hpp"
#include "jobs/worker_group.hpp"

namespace pgflume::transfer {

/// Throws `usage_error` for what no job could do.
void check_request(const connector& connect, const table_export_options& options);

/// Reads tables under one snapshot. Its pieces form one queue, which the leader, the connection
/// that holds the snapshot, serves like any worker. So no worker is required.
class table_job {
 public:
  /// Connects the leader, locks the tables and plans. The arguments must outlive it.
  table_job(const connector& connect, const std::vector<table_selection>& tables,
            const table_export_options& options, detail::job_state& job);

  const std::deque<table_source>& sources() const noexcept { return sources_; }
  /// To ask more about the tables, before `run()`.
  connection& leader() noexcept { return leader_; }
  /// The snapshot as the leader exports it. For the leader's thread, before `run()` ends.
  const std::string& snapshot_id();

  /// Returns only if every piece was written, and every transaction lasted and committed.
  void run(const writer_maker& make_writer);

 private:
  struct piece {
    std::size_t table;
    std::size_t number;
  };

  void start_workers(worker_group& group, const writer_maker& make_writer);
  void work(worker_group& group, const writer_maker& make_writer) noexcept;
  /// False if the leader's transaction has ended: the job then fails with the leader's own cause.
  bool join_snapshot(connection& db, std::optional<transaction>& reading) const;
  void serve(worker_group& group, connection& db, const writer_maker& make_writer);
  void read_pieces(worker_group& group, connection& db, piece_writer& writer);

  const connector& connect_;
  const table_export_options& options_;
  detail::job_state& job_;
  connection leader_;
  detail::job_state::enrolment enrolled_;
  table_snapshot snapshot_;
  std::string snapshot_id_;
  std::string session_;
  std::deque<table_source> sources_;
  std::vector<oid> pinned_;
  std::vector<piece> queue_;
  std::atomic<std::size_t> next_ = 0;
};

}  // namespace pgflume::transfer
