// One connection's load of one table, or of a share of it: from its inputs to its indexes.
#include "load/table_load.hpp"

#include <algorithm>

#include "base/remedy_text.hpp"
#include "load/definitions/definitions.hpp"
#include "load/plan/computed_columns.hpp"

namespace pgflume::load {
namespace {

std::int64_t partitions_worth_rebuilding(const job_stats& so_far) {
  constexpr std::uint64_t rows_a_partition = 10'000;
  return static_cast<std::int64_t>(
      std::clamp<std::uint64_t>(so_far.expected_rows.value_or(0) / rows_a_partition, 16, 128));
}

}  // namespace

table_load::table_load(const worker& by, const job_context& job, table_turn turn)
    : by_(by), job_(job), turn_(std::move(turn)), done_{turn_.share.table} {
  const target_table& table = job.targets[done_.table];
  feed_ = job.feeds.open(job.source, by.reader, turn_.share, table.name.identity, table.options,
                         job.job);
  if (turn_.share.number == 0) job.rejects.prepare(feed_->inputs);
  is_pipe_ = !job.source.is_database() &&
             std::ranges::any_of(feed_->inputs, &input_description::is_stream);
  if (is_pipe_) job.locks.expect_pipe("the input");

  target_ = std::make_shared<load_target>(
      inspect_target(by.session, turn_.name, table.options, feed_->inputs, table.sequences));
  job.locks.add(by.session.process_id);
  job.locks.expect_wait_for("");
  target_->unshielded = std::move(turn_.unshielded);
  target_->is_resumed = job.resumes;
  target_->runs_deferred_checks &= turn_.runs_deferred_checks;
  target_->can_freeze &= turn_.is_just_truncated && !job.rejects.is_open() && job.adds_plainly() &&
                         target_->computed.empty();
  // A sync deletes rows before it loads any, which an expression may see.
  if (!job.source.is_database() && !table.options.delete_missing)
    fold_constants(by.session, *target_);
  const catalog::statement_dependence expressions = dependence_of(by.session, target_->computed);
  const bool reads_itself = expressions.reads_any_of(table.members);
  if (reads_itself && job.rejects.is_open()) {
    throw usage_error{"cannot set a column: the expression reads " + table.name.identity +
                      ", which a load with " + remedy_text("rejects.file") +
                      " fills in several steps, so it would see some of the new rows"};
  }
  target_->behaviour.runs_user_code |= reads_itself || expressions.runs_user_code;
  feed_->start_reading(target_);
  const load_context& context = context_.emplace(load_context{
      table.options, *target_, *feed_, job.rejects, job.job, by.check, std::move(turn_.members)});
  // FREEZE rules out a savepoint between the TRUNCATE and the COPY.
  has_own_savepoint_ = !turn_.undo_all && !target_->can_freeze;
  const auto undo = [this] { by_.session.run({"rollback to pgflume_start"}); };
  connection& db = by.session.db();
  table_writer& writer = writer_.emplace(db, context, has_own_savepoint_ ? undo : turn_.undo_all);
  writer.has_statement_expressions = expressions.sees_statement;
  if (turn_.share.count > 1) writer.lines = &done_.lines;
  if (table.options.delete_missing) while_reading([&] { sync_.emplace(db, context); });
}

// The reading thread may be waiting for the source, and the feed would wait for that thread.
void table_load::while_reading(const std::function<void()>& step) {
  try {
    step();
  } catch (...) {
    by_.reader.interrupt();
    throw;
  }
}

void table_load::load() {
  if (job_.targets.size() > 1 && job_.rejects.is_open())
    job_.rejects.begin_table(job_.targets[done_.table].name.identity);
  if (has_own_savepoint_) by_.session.run({"savepoint pgflume_start"});
  while_reading([this] { write(); });
  if (has_own_savepoint_) by_.session.defer("release pgflume_start");
  if (turn_.share.count == 1) {
    done_.rejected = job_.rejects.count_of_table();
    feed_->check_is_not_empty(done_.rejected);
  }
  if (turn_.share.number == 0 || !shares_one_feed(job_.source, turn_.share))
    done_.read = feed_->records_read();
  for (const column_sequence& each : target_->sequences) {
    if (feed_->columns_read().contains(each.column)) done_.sequences.push_back(each);
  }
}

void table_load::write() {
  target_session& session = by_.session;
  table_writer& writer = writer_.value();
  std::optional<late_indexes> indexes;
  catalog::table_behaviour& behaviour = target_->behaviour;
  const bool is_unwatched = !behaviour.has_user_triggers && !behaviour.runs_user_code &&
                            !behaviour.has_foreign_rows &&
                            !(session.is_nested() && behaviour.has_deferrable_triggers);
  if (turn_.drop_keys && (target_->has_indexes || target_->reaches_out) && is_unwatched &&
      feed_->has_many_records(by_.check)) {
    if (turn_.drop_keys(is_pipe_)) {
      const query looking =
          catalog::behaviour_lookup({turn_.name.id}, filling_events(job_.options));
      behaviour = catalog::read_behaviour(session.run({looking})[0]).at(0);
    }
    const bool checks_each_row =
        job_.rejects.is_open() || !job_.adds_plainly() || !target_->computed.empty();
    if (!behaviour.refers_to_itself) {
      indexes.emplace(session, turn_.name,
                      catalog::index_limits{checks_each_row, target_->runs_deferred_checks,
                                            partitions_worth_rebuilding(job_.job.stats())});
    }
    session.run();
  }
  if (sync_) writer.accept_changes_so_far();
  writer.write(sync_ ? sync_->records() : *feed_);
  try {
    if (indexes) indexes->build();
  } catch (const server_error& cause) {
    explain_late_failure(cause, writer);
  }
}

void table_load::release() {
  if (!feed_) return;
  writer_.value().release();
  job_.feeds.close(turn_.share);
  feed_.reset();
}

loaded_table table_load::finish() {
  by_.session.run();
  done_.rows = writer().stored;
  if (sync_) done_.rows += sync_->finish();
  done_.has_used_temporary_table = writer().has_used_temporary_table();
  return std::move(done_);
}

void fill_new_table(connection& db, share_reader& reader, std::size_t position,
                    const std::string& name, const load_options& options, detail::job_state& job) {
  target_session session{db};
  table_feed feed{reader, {position}, name, options, job};
  const auto target = std::make_shared<load_target>(
      inspect_target(session, catalog::find_table(db, name).name, options, feed.inputs));
  reject_log none{options.rejects, job};
  feed.start_reading(target);
  const load_context context{options, *target, feed, none, job, [&job] { job.check(); }};
  table_writer writer{db, context, {}};
  writer.write(feed);
  writer.release();
  session.commit();
}

void explain_late_failure(const server_error& cause, const table_writer& writer) {
  const diagnostic& fields = cause.fields();
  const message_text option = remedy_text("keep_indexes", "true");
  if (is_about_data(fields, {})) writer.blame_by_key(cause, option);
  if (!fields.hint.empty() || !fields.sqlstate.starts_with("42")) throw;
  throw server_error{fields, "A load with " + option + " builds no index anew."};
}

}  // namespace pgflume::load
