// Tells the user which lock a job is waiting for.
#include "jobs/lock_watch.hpp"

#include "catalog/locked_tables.hpp"
#include "client/together.hpp"

namespace pgflume::jobs {
namespace {

std::string lock_in_words(std::string_view type, const std::string& relation) {
  if (type == "relation") return "a lock on " + relation;
  if (type == "transactionid" || type == "tuple" || type == "spectoken") {
    return "a lock on a row or a key";
  }
  return "a lock of the kind \"" + std::string{type} + '"';
}

}  // namespace

query lock_watch::introduction() {
  if (!connect_) return "select";
  query asking{std::string{"select pg_catalog.pg_backend_pid() as process, "
                           "pg_catalog.current_setting('application_name') as application, "} +
               server_mark_sql + " as mark"};
  detail::access::state(asking).is_urgent = true;
  return client::on_result(std::move(asking), [this](const result& found) {
    application_name_ = found[0]["application"].as<std::string>();
    add(found[0]["process"].as<std::int32_t>());
    start(found[0]["mark"].as<double>());
  });
}

void lock_watch::start(double server_mark) {
  server_mark_ = server_mark;
  try {
    thread_.start([this] { run(); });
  } catch (const std::system_error&) {  // The job can do without.
  }
}

void lock_watch::add(std::int32_t process) {
  const std::lock_guard lock{mutex_};
  subject_.processes.push_back(process);
}

void lock_watch::expect_wait_for(std::string table) {
  const std::lock_guard lock{mutex_};
  subject_.table = std::move(table);
  ++subject_.changes;
}

void lock_watch::expect_pipe(std::string pipe) {
  const std::lock_guard lock{mutex_};
  subject_.pipe = std::move(pipe);
}

std::optional<lock_watch::subject> lock_watch::after_a_second() {
  if (ended_.wait_for(std::chrono::seconds{1})) return {};
  const std::lock_guard lock{mutex_};
  return subject_;
}

void lock_watch::run() noexcept {
  try {
    std::uint64_t progress = 0;
    int still_seconds = 0;
    bool has_told = false;
    while (const std::optional<subject> job = after_a_second()) {
      const job_stats now = job_.stats();
      const std::uint64_t reached = now.rows + now.bytes + job->changes;
      if (std::exchange(progress, reached) != reached) {
        still_seconds = 0;
        has_told = false;
      }
      if (++still_seconds < 3 || has_told || job_.is_cancelled()) continue;
      std::string wait = ask_server(*job);
      if (wait.empty() && !job->table.empty()) wait = "waiting for a lock on " + job->table;
      has_told = !wait.empty();
      if (has_told && !thread_.is_finishing()) job_.note("waiting_for_lock", wait);
    }
  } catch (...) {  // A lack of memory, or of a way to warn, must not fail the job.
  }
}

std::string lock_watch::ask_server(const subject& job) try {
  // A connector may reach one of several servers.
  while (!db_) {
    if (!connect_ || logins_left_ == 0) return {};
    --logins_left_;
    connection fresh = connect_();
    const worker_group::pending_worker cut_at_the_end{thread_, fresh};
    // A pooler may have no server to spare.
    const query asking{std::string{"select "} + server_mark_sql};
    if (fresh.fetch_value<double>(asking.with_timeout(std::chrono::seconds{2})) == server_mark_)
      db_ = std::move(fresh);
  }
  const worker_group::pending_worker cut_at_the_end{thread_, *db_};
  const auto wait =
      catalog::find_lock_wait(*db_, job.processes, !job.pipe.empty(), application_name_);
  if (!wait) return {};
  const std::string lock = lock_in_words(wait->type, wait->relation);
  std::string other = "process " + std::to_string(wait->other_process);
  if (!wait->other_session.empty()) other += " (" + wait->other_session + ')';
  const std::string awaited =
      wait->advisory_class == oid{load_lock_class} ? "another load of the same tables" : lock;
  std::string words = wait->is_ours ? "waiting for " + awaited + ", behind " + other
                                    : "waiting for " + job.pipe + ", and holding " + lock +
                                          " for which " + other + " waits";
  if (job.pipe.empty()) return words;
  return words + ". If that is the other end of this pipe, neither can go on: use a file instead";
} catch (const std::exception&) {
  db_.reset();
  logins_left_ = 0;
  return {};
}

}  // namespace pgflume::jobs
