// Tells the user which lock a job is waiting for.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/table_export.hpp>

#include "base/thread_waiter.hpp"
#include "jobs/job_state.hpp"
#include "jobs/worker_group.hpp"

namespace pgflume::jobs {

/// Names the lock behind which a job stands still. It asks over a connection of its own, which
/// it makes only when the job's figures have not moved for two seconds. Safe on any thread.
class lock_watch {
 public:
  /// SQL for a `float8` that tells one server from another.
  static constexpr const char* server_mark_sql =
      "pg_catalog.date_part('epoch', pg_catalog.pg_postmaster_start_time())";

  /// The first key of the advisory locks with which loads of the same tables wait for each other.
  static constexpr std::int32_t load_lock_class = 1885824620;

  /// `connect` and `job` must outlive it. With an empty connector, it never asks the server.
  lock_watch(const connector& connect, detail::job_state& job) : connect_(connect), job_(job) {}
  /// Waits for a call of the connector to return.
  ~lock_watch() { ended_.wake(); }

  /// A statement to precede the job's first, from whose answer on that connection is watched.
  query introduction();
  /// Until this, it does nothing.
  void start(double server_mark);
  /// Names one of the job's server processes.
  void add(std::int32_t process);
  /// Says which table the job is about to lock, or with "" that it has. That is told even if the
  /// server cannot be asked.
  void expect_wait_for(std::string table);
  /// Names the job's pipe, as in "its input". A session that waits for the job while the job waits
  /// for that pipe may be at the other end, and the server sees no deadlock in that.
  void expect_pipe(std::string pipe);

 private:
  struct subject {
    std::vector<std::int32_t> processes;
    std::string table;
    std::string pipe;
    std::uint64_t changes = 0;
  };

  void run() noexcept;
  std::optional<subject> after_a_second();
  std::string ask_server(const subject& job);

  const connector& connect_;
  detail::job_state& job_;
  double server_mark_ = 0;
  /// Behind a pooler, a process that is named outside a transaction may soon be another client's.
  std::optional<std::string> application_name_;

  std::mutex mutex_;
  subject subject_;
  thread_waiter ended_;

  std::optional<connection> db_;
  int logins_left_ = 8;
  worker_group thread_;
};

}  // namespace pgflume::jobs
