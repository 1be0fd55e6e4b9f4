#include "load/load_job.hpp"

#include <list>

#include "jobs/lock_watch.hpp"
#include "jobs/session_identity.hpp"
#include "jobs/worker_group.hpp"
#include "load/share.hpp"
#include "load/truncation.hpp"

namespace pgflume::transfer {
namespace {

constexpr const char* collision =
    "two of the load's connections met on one unique key or locked row, so the input probably "
    "repeats a key: a load over one connection names the line";

// Whether any of these processes waits for this one, even by way of others.
constexpr const char* blocks_sql = R"(
with recursive chain (id) as (
  select pg_catalog.unnest(pg_catalog.pg_blocking_pids(id))
  from pg_catalog.unnest($1::pg_catalog.int4[]) as given (id)
  union select pg_catalog.unnest(pg_catalog.pg_blocking_pids(id)) from chain)
select pg_catalog.pg_backend_pid() in (table chain))";

class load_job {
 public:
  load_job(const connector& connect, const load_options& options)
      : connect_(connect),
        options_(options),
        job_(options.monitor),
        rejects_(options.rejects, *job_),
        truncation_(options, *job_),
        locks_(connect, *job_) {}

  load_job(const load_job&) = delete;
  load_job& operator=(const load_job&) = delete;
  // Hanging up undoes a share too, and a stalled link cannot delay it as it would each rollback.
  ~load_job() {
    if (!job_->is_cancelled()) return;
    for (const auto& part : shares_) part->db().close();
  }

  load_summary run(std::string_view table, const input_planner& plan) {
    job_->begin();
    share& first = *shares_.emplace_back(std::make_unique<share>(connect_()));
    {
      const detail::job_state::enrolment enrolled{*job_, first.db()};
      job_->check();
      start(first, table, plan);
      load_shares(first);
    }
    truncation_.check_load(source_->records_read(), rejects_.count());
    // From here on, a cancel could only leave the outcome in doubt.
    job_->check();
    rejects_.commit();
    commit_shares(shares_);
    return conclude(first.db());
  }

 private:
  void start(share& first, std::string_view table, const input_planner& plan) {
    as_utf8_ = should_load_as_utf8(first.db());
    const found_target found = find_target(first.db(), table, as_utf8_);
    std::vector<planned_input> inputs = plan(found.name.identity);
    rejects_.prepare(inputs);

    locks_.add(found.process_id);
    locks_.expect_wait_for(found.name.identity);
    if (std::ranges::any_of(inputs, &planned_input::is_stream)) locks_.expect_pipe("the input");
    if (options_.monitor != nullptr) locks_.start(found.server_mark);
    first.begin(as_utf8_);
    first.lock(found.name, options_);
    locks_.expect_wait_for("");

    if (options_.jobs > 1) session_ = session_identity(first.db());
    target_ = inspect_target(first.db(), found.name, options_, inputs);
    source_.emplace(std::move(inputs), target_,
                    rejects_.is_open() ? feed::on_fault::set_apart : feed::on_fault::fail,
                    std::bind_front(&truncation_guard::check_input, &truncation_), *job_);
  }

  void load_shares(share& first) {
    std::uint32_t jobs = options_.jobs;
    if (jobs > 1 && !target_.needs_one_statement.empty()) {
      job_->warn("the load uses one connection, since the table has " +
                 target_.needs_one_statement);
      jobs = 1;
    }
    worker_group group;
    try {
      for (std::uint32_t started = 1; started < jobs; ++started) group.start([&] { join(group); });
    } catch (const std::system_error& cause) {
      job_->warn(std::string{"the load goes on with fewer connections: "} + cause.what());
    }
    work(group, first);
    group.finish();
  }

  void join(worker_group& group) noexcept {
    try {
      auto joining = std::make_unique<share>(connect_());
      share& joined = *joining;
      {
        worker_group::pending_worker pending{group, joined.db()};
        joined.begin(as_utf8_);
        if (session_identity(joined.db()) != session_) {
          throw error{"one's server, role or settings differ from the first connection's"};
        }
        joined.lock(target_.name, options_);
        set_locally(joined.db(), target_.changed_settings);
        if (!pending.is_accepted()) return;
      }
      {
        const std::lock_guard lock{mutex_};
        shares_.push_back(std::move(joining));
      }
      work(group, joined);
    } catch (const error& cause) {
      if (group.is_finishing()) return;
      try {
        job_->warn(std::string{"the load goes on with fewer connections: "} + cause.what());
      } catch (...) {
        group.fail();
      }
    } catch (...) {
      group.fail();
    }
  }

  void work(worker_group& group, share& part) {
    const detail::job_state::enrolment enrolled{*job_, part.db()};
    const worker_group::active_worker active{group, part.db()};
    const auto check = [&] {
      job_->check();
      group.check();
    };
    try {
      load_share(part, check);
    } catch (...) {
      group.fail();
    }
  }

  void load_share(share& part, const std::function<void()>& check) {
    locks_.add(part.process_id());
    std::unique_lock lock{mutex_};
    const auto mine = working_.insert(working_.end(), part.process_id());
    lock.unlock();
    try {
      part.load({options_, target_, *source_, rejects_, *job_, check});
    } catch (const server_error& cause) {
      lock.lock();
      if (shares_.size() == 1 || cause.sqlstate() != "40P01") throw;
      throw error{std::string{collision} + '\n' + cause.what()};
    }
    lock.lock();
    working_.erase(mine);
    share_ended_.notify_all();
    // The server sees no deadlock when a share waits for one that only waits to commit.
    while (!share_ended_.wait_for(lock, std::chrono::milliseconds{100},
                                  [this] { return working_.empty(); })) {
      const std::vector<std::int32_t> others{working_.begin(), working_.end()};
      lock.unlock();
      check();
      if (part.db().fetch_value<bool>({blocks_sql, others})) throw error{collision};
      lock.lock();
    }
  }

  // After the commit, since no rollback would undo it, and only then are all shares' rows seen.
  void advance_sequences(connection& db) {
    const detail::job_state::enrolment enrolled{*job_, db};
    for (const column_sequence& each : target_.sequences) {
      if (!source_->columns_read().contains(each.column)) continue;
      advance_sequence(db, each, target_.name, as_utf8_, *job_);
    }
  }

  load_summary conclude(connection& db) {
    load_summary done{.read = source_->records_read(), .rejected = rejects_.count()};
    for (const auto& part : shares_) done.loaded += part->loaded();
    done.skipped = done.read - done.rejected - done.loaded;
    // The rows are in, and nothing that goes wrong now may say otherwise.
    try {
      if (done.loaded > 0) advance_sequences(db);
    } catch (...) {
    }
    done.stats = job_->end();
    done.stats.rows = done.loaded;
    return done;
  }

  const connector& connect_;
  const load_options& options_;
  detail::job_handle job_;
  reject_log rejects_;
  truncation_guard truncation_;
  lock_watch locks_;
  bool as_utf8_ = false;
  std::string session_;
  load_target target_;
  // Before the shares, so that they roll back before a blocked source is waited for.
  std::optional<feed> source_;
  std::mutex mutex_;
  std::condition_variable share_ended_;
  std::list<std::int32_t> working_;
  std::vector<std::unique_ptr<share>> shares_;
};

}  // namespace

load_summary run_load(const connector& connect, std::string_view table, const load_options& options,
                      const input_planner& plan) {
  return load_job{connect, options}.run(table, plan);
}

}  // namespace pgflume::transfer
