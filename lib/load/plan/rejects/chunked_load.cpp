// Loads records in chunks, and rejects the bad ones unless later records make them good.
#include <utility>

#include "load/plan/table_writer.hpp"
#include "load/send/chunk_loader.hpp"

namespace pgflume::load {
namespace {

constexpr std::size_t most_waiting_megabytes = 24;
// The tries are bounded, since each leaves its rows dead in the table.
constexpr std::uint64_t most_rows_tried = 2'000'000;
constexpr std::uint64_t cost_of_row_alone = 50;

/// Keeps the records that failed alone but that later ones may make good, and tries them again. The
/// usual record here is a child that comes before its parent.
class retry_queue {
 public:
  explicit retry_queue(const load_context& context) : context_(context) {}

  bool is_empty() const noexcept { return waiting_.empty(); }

  /// Keeps the record, or rejects it if waiting cannot help.
  void add(record_place place, const refusal& why) {
    if (!may_succeed_later(why)) return reject(place, why);
    const auto [owner, index] = place;
    waiting_.push_back(
        {batch_of(owner->input, copy_records(owner->batch, index, index + 1, nullptr)), why});
    footprint_ += sizeof(entry) + waiting_.back().record->footprint() + why.error.message.size() +
                  why.error.detail.size() + why.error.context.size();
    if (footprint_ <= most_waiting_megabytes << 20) return;
    throw record_error{"the records that only later ones could make good take over " +
                           std::to_string(most_waiting_megabytes) +
                           " MiB: put parents before their children, or load without a reject "
                           "file. The latest is " +
                           message_of(error_for_record(place, why, context_.target)),
                       place.record().line, why.error};
  }

  /// Loads or rejects all that wait.
  void retry_all(chunk_loader& loader) {
    for (std::uint64_t tried = 0; !is_empty() && tried < most_rows_tried;
         tried += waiting_.size()) {
      recent_records all = gather();
      const std::optional<refusal> why = loader.try_together(all);
      if (!why) return;
      if (reject_those_failing_as(*why)) continue;
      // The records now fail because of one another, as when two share a key.
      tried += cost_of_row_alone * waiting_.size();
      if (!try_each(loader) && !reject_those_failing_as(*why)) break;
    }
    if (is_empty()) return;
    context_.job.warn(
        "judged_in_order",
        "the last " + std::to_string(waiting_.size()) +
            " records are judged in their order, so one may be rejected for needing a later one");
    is_closed_ = true;
    try_each(loader);
  }

 private:
  struct entry {
    std::shared_ptr<input_batch> record;
    refusal why;
  };

  bool may_succeed_later(const refusal& why) const {
    if (is_closed_ || !context_.rejects.is_open() || why.position.row > 0) return false;
    if (context_.target.own_keys.contains(why.error.constraint)) return true;
    const catalog::table_behaviour& behaviour = context_.target.behaviour;
    const bool is_value_taken = why.error.sqlstate == "23505" || why.error.sqlstate == "23P01";
    if (behaviour.may_swap_values && is_value_taken) return true;
    return behaviour.has_after_row_triggers && why.error.constraint.empty() &&
           why.error.column.empty();
  }

  void reject(record_place place, const refusal& why) {
    context_.rejects.add(*place.owner, place.record(),
                         error_for_record(place, why, context_.target));
  }

  recent_records gather() const {
    recent_records all;
    for (const entry& each : waiting_) all.add(each.record);
    return all;
  }

  // What is wrong with a record both alone and among all the others is wrong for good.
  bool reject_those_failing_as(const refusal& why) {
    const auto fails_so = [&](const entry& each) {
      return is_same_error(each.why.error, why.error);
    };
    for (const entry& each : waiting_) {
      if (fails_so(each)) reject({each.record.get(), 0}, each.why);
    }
    return std::erase_if(waiting_, fails_so) > 0;
  }

  // Loads the records that are good by now, and says whether fewer are left.
  bool try_each(chunk_loader& loader) {
    recent_records all = gather();
    const std::size_t before = std::exchange(waiting_, {}).size();
    footprint_ = 0;
    loader.load(all);
    return waiting_.size() < before;
  }

  const load_context& context_;
  std::vector<entry> waiting_;
  std::size_t footprint_ = 0;
  bool is_closed_ = false;
};

}  // namespace

void table_writer::write_in_chunks(record_sender& out, recent_records& recent) {
  // Where a trigger or an expression must meet one statement, the chunks only rehearse the load.
  std::optional<batch_spool> good;
  if (context_.target.behaviour.has_statement_triggers || has_statement_expressions) {
    good.emplace();
    db_.execute("savepoint pgflume_rehearsal");
  }
  retry_queue retries{context_};
  merge_turn turn = merge_turn::early;
  const auto set_aside = [&](record_place place, const refusal& why) {
    retries.add(place, why);
    if (!retries.is_empty()) out.turn = turn;
    return true;
  };
  chunk_loader loader{out, set_aside, good ? &*good : nullptr};
  loader.load(recent);
  turn = merge_turn::late;
  if (!retries.is_empty()) out.turn = turn;
  retries.retry_all(loader);
  stored = loader.stored();
  if (good) {
    db_.execute("rollback to pgflume_rehearsal");
    out.turn = merge_turn::in_order;  // The rehearsal checked the order.
    recent_records again{*good, recent_records::when_full::drop_oldest, context_.rejects};
    stored = out.send_all(again);
    if (again.end() == 0) out.send_nothing(recent);
  } else if (recent.end() == 0) {
    out.send_nothing(recent);
  }
  run_deferred_checks();
}

}  // namespace pgflume::load
