#include "rowdump/lock_reporter.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "common/report.hpp"

namespace pgflume::tools {
namespace {

using namespace std::chrono_literals;

// Behind a pooler the backend may be another client's by now, which its name mostly shows.
constexpr const char* awaited_lock_sql = R"(
select 'waiting for a lock on ' || coalesce(relation::pg_catalog.regclass::pg_catalog.text, locktype)
  || coalesce(', behind ' || (
    select pg_catalog.string_agg(
      'process ' || b.pid || coalesce(' (' || nullif(b.application_name, '') || ')', ''), ', ')
    from pg_catalog.pg_stat_activity b where b.pid = any (pg_catalog.pg_blocking_pids($1))), '')
from pg_catalog.pg_locks join pg_catalog.pg_stat_activity using (pid)
where pid = $1 and not granted
  and application_name = pg_catalog.current_setting('application_name'))";

}  // namespace

lock_reporter::lock_reporter(connection_source& source, const job_monitor* monitor)
    : source_(source),
      monitor_(monitor),
      backend_(source.first_backend()),
      thread_([this] { watch(); }) {}

lock_reporter::~lock_reporter() {
  {
    const std::lock_guard lock{mutex_};
    has_ended_ = true;
  }
  ended_.notify_all();
  thread_.join();
}

bool lock_reporter::sleep(std::chrono::seconds pause) {
  std::unique_lock lock{mutex_};
  return !ended_.wait_for(lock, pause, [this] { return has_ended_; });
}

std::string lock_reporter::describe_wait() const {
  connection db = source_.connect_briefly();
  const std::vector<std::string> found =
      db.fetch<std::string>(query{awaited_lock_sql, backend_}.with_timeout(1s));
  return found.empty() ? "" : found.front();
}

void lock_reporter::watch() noexcept {
  constexpr std::chrono::seconds first_pause = 2s;
  constexpr std::chrono::seconds longest_pause = 60s;
  std::uint64_t rows = 0;
  std::string said;
  for (std::chrono::seconds pause = first_pause; sleep(pause);) {
    const std::uint64_t rows_now = monitor_ != nullptr ? monitor_->stats().rows : 0;
    if (std::exchange(rows, rows_now) != rows_now) {
      pause = first_pause;
      continue;
    }
    pause = std::min(2 * pause, longest_pause);  // A slow query is not asked about all the time.
    try {
      const std::string wait = describe_wait();
      if (!wait.empty() && std::exchange(said, wait) != wait) warning_printer("rowdump")(wait);
    } catch (const std::exception&) {  // The dump does not depend on it.
    }
  }
}

}  // namespace pgflume::tools
