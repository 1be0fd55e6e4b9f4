// The one job behind every load, of any number of tables from any source, and the calls that run
// it.
#include <algorithm>
#include <functional>

#include <pgflume/arrow_load.hpp>
#include <pgflume/load.hpp>
#include <pgflume/refresh.hpp>
#include <pgflume/types.hpp>

#include "base/remedy_text.hpp"
#include "jobs/client_settings.hpp"
#include "load/commit/commit_policy.hpp"
#include "load/commit/journal.hpp"
#include "load/definitions/definitions.hpp"
#include "load/definitions/sequences.hpp"
#include "load/plan/truncation.hpp"
#include "load/preparation.hpp"
#include "load/source/files/file_source.hpp"
#include "load/source/files/input_reading.hpp"
#include "load/source/server_source.hpp"
#include "load/source/value_source.hpp"

namespace pgflume::load {
namespace {

/// Opens the source. If the options name one table to fill, `table` is its name as the server gives
/// it.
using source_opener = std::function<std::unique_ptr<table_set_source>(const std::string& table,
                                                                      detail::job_state& job)>;

void add_to(load_summary& sum, const loaded_table& more) {
  sum.read += more.read;
  sum.loaded += more.rows.total();
  sum.rejected += more.rejected;
  sum.inserted += more.rows.inserted;
  sum.updated += more.rows.updated;
  sum.unchanged += more.rows.unchanged;
  sum.deleted += more.rows.deleted;
  for (const auto& [table, rows] : more.rows.cascaded) sum.cascaded[table] += rows;
  sum.skipped = sum.read - sum.rejected - sum.loaded;
}

class load_job {
 public:
  explicit load_job(const refresh_options& options) : options_(options) {}

  refresh_summary run(connection* callers, const connector& connect,
                      const source_opener& open_source) && {
    try {
      detail::job_handle{&monitor_, each_.timeout}.run([&] {
        job_.begin();
        team_.emplace(callers, connect, job_);
        const detail::job_state::cancel_scope cancellable{job_, leader().link()};
        job_.check();
        find_tables(open_source);
        if (!options_.table.empty()) source_->before_locks(leader(), targets()[0].name.id);
        prepare();
        policy_ = choose_policy(context(), *team_, !done_.total.create_sql.empty());
        policy_->load();
        end_transaction();
      });
      // From here on, a cancel could only leave the outcome in doubt.
      if (!each_.dry_run) rejects_.commit();
      each_.dry_run ? leader().rollback() : policy_->commit();
    } catch (const std::exception& cause) {
      fail(cause);
    }
    if (!each_.dry_run && !leader().is_nested()) move_sequences_after_commit(callers != nullptr);
    if (!policy_->does_leader_see_all() && source_->is_database()) finish_derived_data();
    done_.total.stats = job_.end();
    done_.total.stats.rows = done_.total.loaded;
    return std::move(done_);
  }

 private:
  target_session& leader() { return team_.value().leader(); }
  target_session* claimant() { return team_.value().claimant(); }
  job_context& context() { return context_.value(); }
  target_tables& targets() { return targets_.value(); }

  // This comes before the load's own transaction, so that the lock can precede the snapshot.
  void find_tables(const source_opener& open_source) {
    leader().switches_to_utf8 = should_load_as_utf8(leader().db());
    if (leader().switches_to_utf8) leader().begin();
    const bool is_named = !options_.table.empty();
    std::vector<query> asking{std::string{"select pg_catalog.pg_backend_pid(), "} +
                                  jobs::lock_watch::server_mark_sql + ", " +
                                  jobs::inherited_timeouts_sql,
                              catalog::journals_lookup()};
    if (is_named) asking.push_back(catalog::tables_lookup({options_.table}));
    const std::vector<result> found = leader().run(std::move(asking));
    leader().inherited_timeouts = found[0][0][2].as<std::vector<std::string>>();
    has_journals_ = found[1].size() != 0;
    std::vector<catalog::table> named =
        is_named ? catalog::read_tables(found[2]) : std::vector<catalog::table>{};

    source_ = open_source(is_named ? named[0].name.identity : "", job_);
    is_named ? targets_.emplace(std::move(named), *source_)
             : targets_.emplace(leader().db(), *source_, options_);
    jobs::lock_watch& locks = team_.value().locks();
    context_.emplace(job_context{each_, *source_, targets(), feeds_, rejects_, locks, job_});
    locks.add(found[0][0][0].as<std::int32_t>());
    if (each_.monitor != nullptr) locks.start(found[0][0][1].as<double>());
    assign_options(targets(), *source_, options_);
    if (!each_.create) check_tables_exist(leader().db(), context(), options_);
  }

  void prepare() {
    const bool is_database = source_->is_database();
    std::set<oid> just_committed;
    if ((is_database || each_.jobs > 1) && !each_.dry_run && !leader().is_nested()) {
      leader().rollback();
      just_committed = settle_prepared(leader().db(), job_);
    }
    const bool reads_before_lock = is_database || each_.truncate || has_journals_ ||
                                   options_.disable_triggers || each_.jobs > 1;
    leader().begin(reads_before_lock ? isolation_level::read_committed
                                     : isolation_level::session_default);
    if (is_database && each_.jobs > 1 && !each_.dry_run) team_.value().add_claimant();
    const std::optional<load_journal> unfinished = claim_tables();
    if (each_.create) create_tables();
    if (each_.delete_missing)
      assign_delete_conditions(leader().db(), context(), options_.delete_within);
    if (unfinished) take_over(*unfinished);
    look_for_rows(leader(), context());
    if (options_.resume)
      unfinished ? unfinished->resume(leader().db(), context())
                 : resume_without_journal(just_committed);
    if (unfinished) unfinished->drop(leader().db());
    for (const std::size_t at : targets().loadable()) {
      target_table& table = targets()[at];
      table.is_copied = is_database && table.starts_empty;
      if (!table.was_loaded) context().to_load.push_back(at);
    }
    if (is_database) {
      choose_views(leader().db(), context());
      check_source_suits(leader().db(), context());
    }
    if (each_.truncate) check_can_be_emptied(leader(), context());
    if (is_database || options_.disable_triggers || each_.jobs > 1)
      choose_triggers(leader().db(), context(), options_.disable_triggers);
    sequences_.emplace(leader(), context(), options_);
  }

  // A load that only adds rows in one transaction can run beside any other, unless that has left a
  // journal. A claim inside the caller's transaction could deadlock with the locks that it holds.
  std::optional<load_journal> claim_tables() {
    const auto find = [&] { return load_journal::find(leader(), targets()); };
    if (!each_.truncate && claimant() == nullptr && (!has_journals_ || find().empty()))
      return std::nullopt;
    if (!leader().is_nested()) claim();
    const std::vector<catalog::journal_table> found = find();
    if (found.empty()) return std::nullopt;
    load_journal journal = load_journal::open(leader().db(), found[0], targets());
    if (found.size() == 1 && (options_.resume || each_.truncate) && !leader().is_nested())
      return journal;
    throw usage_error{"an earlier load of these tables is unfinished, as " + found[0].name +
                      " records: finish it with " + remedy_text("resume", "true") +
                      ", or start anew with " + remedy_text("truncate", "true")};
  }

  void claim() {
    const query statement = claiming(targets().ids_of(targets().loadable()));
    if (claimant() == nullptr) return leader().defer(statement);
    const detail::job_state::cancel_scope cancellable{job_, claimant()->link()};
    job_.check();
    claimant()->run({statement});
  }

  void create_tables() {
    done_.total.create_sql = create_missing_tables(leader(), context(), options_);
    targets().update({leader().db(), *source_, options_});
    check_tables_exist(leader().db(), context(), options_);
    if (claimant() != nullptr) claim();
  }

  void take_over(const load_journal& unfinished) {
    context().resumes = options_.resume;
    context().follows_unfinished_load = true;
    context().owed_keys = unfinished.take_keys_off(leader().db(), targets());
    unfinished.undo_shares(leader().db(), each_.truncate);
  }

  // A load that was killed between its two phases has all its rows by now, and only lacks its last
  // steps.
  void resume_without_journal(const std::set<oid>& just_committed) {
    if (each_.truncate || !context().adds_plainly()) return;
    const bool was_ours = std::ranges::any_of(
        just_committed, [&](oid id) { return targets().position_of(id).has_value(); });
    for (const std::size_t at : targets().loadable()) {
      targets()[at].was_loaded = targets()[at].had_rows;
      if (was_ours || !targets()[at].had_rows) continue;
      throw usage_error{
          "there is no unfinished load of these tables to resume: it either ended or changed "
          "nothing, and loading again might add its rows twice"};
    }
  }

  void end_transaction() {
    const bool sees_all = policy_->does_leader_see_all();
    if (sees_all) refresh_views(leader(), context());
    summarize();
    job_.check();
    if (each_.dry_run) return;
    sequence_setter& sequences = sequences_.value();
    sequences.follow_source(
        leader(), sees_all ? sequence_setter::with_commit : sequence_setter::before_commits);
    // The caller's commit comes too late for this, and a sequence that went back must not stay
    // behind the rows even for a moment.
    has_passed_rows_ = leader().is_nested() ||
                       (sees_all && sequences.follows_source() && !sequences.must_go_back());
    if (has_passed_rows_) sequences.pass_rows(leader().db(), policy_->loaded, leader().is_nested());
    leader().run();
    job_.check();
  }

  // Sequences move after the commit: a rollback cannot undo that, and only then are all
  // connections' rows visible. The rows are in, so nothing that goes wrong here may say otherwise.
  void move_sequences_after_commit(bool keeps_currval) try {
    sequence_setter& sequences = sequences_.value();
    const bool goes_back = sequences.must_go_back();
    if (has_passed_rows_ && !goes_back) return;
    const bool needs_transaction = goes_back || leader().switches_to_utf8;
    try {
      if (needs_transaction) leader().begin();
      if (goes_back) sequences.follow_source(leader(), sequence_setter::after_commit);
      sequences.pass_rows(leader().db(), policy_->loaded, keeps_currval);
      if (needs_transaction) leader().commit();
    } catch (const error& cause) {
      job_.warn("sequence_not_moved",
                "the rows are loaded, but a sequence may not be set: " + message_of(cause));
    }
  } catch (...) {
  }

  void finish_derived_data() {
    try {
      const detail::job_state::cancel_scope cancellable{job_, leader().link()};
      leader().begin();
      analyze(leader(), context(), policy_->split);
      refresh_views(leader(), context());
      leader().commit();
    } catch (const std::bad_alloc&) {
      throw partial_commit_error{out_of_memory_};
    } catch (const std::exception& cause) {
      throw partial_commit_error{
          "the tables are loaded, but not their statistics and materialized views: " +
          message_of(cause)};
    }
  }

  void summarize() {
    std::map<std::size_t, load_summary> sums;
    load_summary total{.create_sql = done_.total.create_sql};
    loaded_tables& loaded = policy_->loaded;
    // The shares of one table have one count of rejects.
    if (targets().size() == 1 && !loaded.empty()) loaded.front().rejected = rejects_.count();
    for (const loaded_table& each : loaded) {
      add_to(sums[each.table], each);
      add_to(total, each);
    }
    done_ = {std::move(total)};
    for (auto& [at, rows] : sums)
      done_.tables.push_back({targets()[at].name.identity, std::move(rows)});
  }

  // The tables that an unfinished load has committed must take new rows until it is resumed.
  void move_sequences_forward() {
    try {
      leader().begin();
      sequences_.value().follow_source(leader(), sequence_setter::before_commits);
      sequences_->pass_rows(leader().db(), policy_->loaded, false);
      leader().commit();
    } catch (const error&) {  // The failure that ended the load is the one to report.
    }
  }

  [[noreturn]] void fail(const std::exception& cause) {
    try {
      if (const message_text state = policy_ ? policy_->recover() : ""; !state.empty()) {
        move_sequences_forward();
        summarize();
        throw unfinished_load_error{message_of(cause) + '\n' + state, std::move(done_)};
      }
    } catch (const std::bad_alloc&) {
      throw partial_commit_error{out_of_memory_};
    }
    throw;
  }

  const refresh_options& options_;
  const load_options& each_ = options_.each;
  job_monitor own_monitor_;
  job_monitor& monitor_ = each_.monitor != nullptr ? *each_.monitor : own_monitor_;
  detail::job_state& job_ = *detail::access::state(monitor_);
  // This error is made first: once some tables are in, not even a lack of memory may pass for a
  // load of nothing.
  const partial_commit_error out_of_memory_{"out of memory, so the load is unfinished"};
  reject_log rejects_{each_.rejects, job_};
  std::unique_ptr<table_set_source> source_;
  std::optional<target_tables> targets_;
  table_feeds feeds_;
  std::optional<load_team> team_;
  std::optional<job_context> context_;
  std::optional<sequence_setter> sequences_;
  std::unique_ptr<commit_policy> policy_;
  bool has_journals_ = false;
  bool has_passed_rows_ = false;
  refresh_summary done_;
};

// This runs on the caller's connection, inside its transaction if it has one. Without `callers`, it
// makes connections of its own.
refresh_summary run_load(connection* callers, const connector& connect,
                         const source_opener& open_source, const refresh_options& options) {
  if (callers == nullptr && !connect) throw usage_error{"the connector is empty"};
  check_options(options, callers == nullptr);
  return load_job{options}.run(callers, connect, open_source);
}

using path_list = std::vector<std::filesystem::path>;

source_opener opener_of(planned_input input) {
  return [input = std::move(input)](const std::string& /*table*/, detail::job_state& /*job*/) {
    return files_as_table([&input](const auto&...) { return std::vector{input}; });
  };
}

source_opener opener_of(byte_source& bytes, const refresh_options& options) {
  return opener_of({"the input", &bytes, {}, options.each.input, options.each.packing});
}

source_opener opener_of(ArrowArrayStream& stream, const refresh_options& options) {
  format::shared_batches batches = take_batches(stream);
  return opener_of(
      {.name = "the input", .options = options.each.input, .batches = std::move(batches)});
}

// A dump's directory is the same source whether or not the options name a table.
source_opener opener_of(const path_list& files, const refresh_options& options) {
  if (files.empty()) throw usage_error{"a load needs at least one file"};
  return [&](const std::string& table, detail::job_state& job) {
    if (files.size() == 1 && (table.empty() || is_dump_directory(files[0])))
      return open_directory(files[0], table, options, job);
    if (table.empty() || options.resume)
      throw usage_error{"a load of files needs the name of its table, and cannot be resumed"};
    return files_as_table([&](const std::string& name, const format::note_handler& note) {
      return plan_inputs(files, name, options.each, note);
    });
  };
}

template <class Input>
load_summary load_one_table(connection* db, const connector& connect, std::string_view table,
                            Input& input, const load_options& given) {
  const refresh_options options{given, std::string{table}};
  const source_opener open = opener_of(input, options);
  if (table.empty()) throw usage_error{"the name of the table to load is empty"};
  return run_load(db, connect, open, options).total;
}

}  // namespace

load_summary load_values(connection* db, const connector& connect, const value_request& request,
                         value_channel& channel) {
  refresh_options options{request.options, request.table};
  // The writers have chosen each value's form. Converting their text would only undo that work.
  if (options.each.wire == wire_mode::automatic && options.each.computed.empty())
    options.each.wire = wire_mode::text;
  const auto open = [&](const std::string& /*table*/, detail::job_state& job) {
    return values_as_table(request, channel, job);
  };
  return run_load(db, connect, open, options).total;
}

}  // namespace pgflume::load

namespace pgflume {

using load::load_one_table;
using load::path_list;

record_error::record_error(const message_text& message, std::uint64_t line,
                           std::optional<diagnostic> fields)
    : value_error(message),
      line_(line),
      fields_(fields ? std::make_shared<diagnostic>(std::move(*fields)) : nullptr) {}

unfinished_load_error::unfinished_load_error(const message_text& message, refresh_summary committed)
    : partial_commit_error(message),
      committed_(std::make_shared<const refresh_summary>(std::move(committed))) {}

load_summary load_table(connection& db, std::string_view table, byte_source& source,
                        const load_options& options) {
  return load_one_table(&db, {}, table, source, options);
}

load_summary load_table(const connector& connect, std::string_view table, byte_source& source,
                        const load_options& options) {
  return load_one_table(nullptr, connect, table, source, options);
}

load_summary load_arrow(connection& db, std::string_view table, ArrowArrayStream& batches,
                        const load_options& options) {
  return load_one_table(&db, {}, table, batches, options);
}

load_summary load_arrow(const connector& connect, std::string_view table, ArrowArrayStream& batches,
                        const load_options& options) {
  return load_one_table(nullptr, connect, table, batches, options);
}

load_summary load_files(connection& db, std::string_view table, const path_list& files,
                        const load_options& options) {
  return load_one_table(&db, {}, table, files, options);
}

load_summary load_files(const connector& connect, std::string_view table, const path_list& files,
                        const load_options& options) {
  return load_one_table(nullptr, connect, table, files, options);
}

refresh_summary load_files(const connector& target, const path_list& files,
                           const refresh_options& options) {
  return load::run_load(nullptr, target, load::opener_of(files, options), options);
}

refresh_summary load_directory(const connector& target, const std::filesystem::path& directory,
                               const refresh_options& options) {
  const auto open = [&](const std::string& table, detail::job_state& job) {
    return load::open_directory(directory, table, options, job);
  };
  return load::run_load(nullptr, target, open, options);
}

refresh_summary copy_tables(const connector& source, const table_choice& tables,
                            const connector& target, const refresh_options& options) {
  const auto open = [&](const std::string& /*table*/, detail::job_state& job) {
    auto from = std::make_unique<load::server_source>(source, tables, options, job);
    from->read_sequences(tables.sequences);
    return from;
  };
  return load::run_load(nullptr, target, open, options);
}

}  // namespace pgflume
