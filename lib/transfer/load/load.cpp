#include <pgflume/load.hpp>

#include <list>

#include "transfer/crew.hpp"
#include "transfer/load/share.hpp"

namespace pgflume {
namespace transfer {
namespace {

using input_planner = std::function<std::vector<planned_input>(const std::string& table)>;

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

void check_options(const load_options& options) {
  if (options.wire == wire_mode::copy) throw usage_error{"a load's wire mode is automatic or text"};
  if (options.jobs == 0) throw usage_error{"a load needs at least one job"};
  if (options.jobs > 1 && (options.truncate || options.on_conflict != conflict_action::fail)) {
    throw usage_error{
        "a load that truncates or settles conflicts needs one transaction, so one job"};
  }
}

class load_job {
 public:
  load_job(const connector& connect, const load_options& options)
      : connect_(connect),
        options_(options),
        job_(options.monitor),
        rejects_(options.rejects, *job_) {}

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
      const target_name name = find_target(first.db(), table);
      std::vector<planned_input> inputs = plan(name.identity);
      first.begin(name, options_);
      target_ = inspect_target(first.db(), name, options_.on_conflict);
      source_.emplace(std::move(inputs), target_,
                      rejects_.is_open() ? feed::on_fault::set_apart : feed::on_fault::fail, *job_);
      load_shares(first);
    }
    // From here on, a cancel could only leave the outcome in doubt.
    job_->check();
    rejects_.commit();
    commit_shares(shares_);
    return conclude(first.db());
  }

 private:
  void load_shares(share& first) {
    std::uint32_t jobs = options_.jobs;
    if (jobs > 1 && !target_.needs_one_statement.empty()) {
      job_->warn("the load uses one connection, since the table has " +
                 target_.needs_one_statement);
      jobs = 1;
    }
    if (options_.truncate && target_.has_inheritance_children) {
      job_->warn("the tables that inherit from " + target_.name.identity + " keep their rows");
    }
    crew team;
    try {
      for (std::uint32_t hired = 1; hired < jobs; ++hired) team.hire([&] { join(team); });
    } catch (const std::system_error& cause) {
      job_->warn(std::string{"the load goes on with fewer connections: "} + cause.what());
    }
    work(team, first);
    team.finish();
  }

  void join(crew& team) noexcept {
    try {
      auto joining = std::make_unique<share>(connect_());
      share& joined = *joining;
      {
        crew::application applied{team, joined.db()};
        joined.begin(target_.name, options_);
        if (!applied.is_accepted()) return;
      }
      {
        const std::lock_guard lock{mutex_};
        shares_.push_back(std::move(joining));
      }
      work(team, joined);
    } catch (const error& cause) {
      if (team.is_finishing()) return;
      try {
        job_->warn(std::string{"the load goes on with fewer connections: "} + cause.what());
      } catch (...) {
        team.fail();
      }
    } catch (...) {
      team.fail();
    }
  }

  void work(crew& team, share& part) {
    const detail::job_state::enrolment enrolled{*job_, part.db()};
    const crew::shift shift{team, part.db()};
    const auto check = [&] {
      job_->check();
      team.check();
    };
    try {
      load_share(part, check);
    } catch (...) {
      team.fail();
    }
  }

  void load_share(share& part, const std::function<void()>& check) {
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

  void warn_of_sequences(connection& db) {
    try {
      const detail::job_state::enrolment enrolled{*job_, db};
      for (const std::string& note : sequences_left_behind(db, target_, source_->columns_read())) {
        job_->warn(note);
      }
    } catch (const error& cause) {
      job_->warn(std::string{"the table's sequences were not checked: "} + cause.what());
    }
  }

  load_summary conclude(connection& db) {
    load_summary done{.read = source_->records_read(), .rejected = rejects_.count()};
    for (const auto& part : shares_) done.loaded += part->loaded();
    done.skipped = done.read - done.rejected - done.loaded;
    // The rows are in, and nothing that goes wrong now may say otherwise.
    try {
      if (done.loaded > 0) warn_of_sequences(db);
    } catch (const std::bad_alloc&) {
    }
    done.stats = job_->end();
    done.stats.rows = done.loaded;
    return done;
  }

  const connector& connect_;
  const load_options& options_;
  detail::job_handle job_;
  reject_log rejects_;
  load_target target_;
  // Before the shares, so that they roll back before a blocked source is waited for.
  std::optional<feed> source_;
  std::mutex mutex_;
  std::condition_variable share_ended_;
  std::list<std::int32_t> working_;
  std::vector<std::unique_ptr<share>> shares_;
};

load_summary load(const connector& connect, std::string_view table, const load_options& options,
                  const input_planner& plan) {
  check_options(options);
  return load_job{connect, options}.run(table, plan);
}

}  // namespace
}  // namespace transfer

record_error::record_error(const std::string& message, std::uint64_t line,
                           std::optional<diagnostic> fields)
    : value_error(message),
      line_(line),
      fields_(fields ? std::make_shared<diagnostic>(std::move(*fields)) : nullptr) {}

load_summary load_table(const connector& connect, std::string_view table, byte_source& source,
                        const load_options& options) {
  return transfer::load(connect, table, options, [&](const std::string& /*identity*/) {
    return std::vector<transfer::planned_input>{
        {"the input", &source, {}, options.input, options.packing}};
  });
}

load_summary load_files(const connector& connect, std::string_view table,
                        const std::vector<std::filesystem::path>& files,
                        const load_options& options) {
  if (files.empty()) throw usage_error{"a load needs at least one file"};
  return transfer::load(connect, table, options, [&](const std::string& identity) {
    return transfer::plan_inputs(files, identity, options);
  });
}

}  // namespace pgflume
