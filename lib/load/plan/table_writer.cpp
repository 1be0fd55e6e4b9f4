// Writes a plan's records to the table, and finds the record that an error is about.
#include "load/plan/table_writer.hpp"

#include <utility>

#include "base/remedy_text.hpp"
#include "load/send/chunk_loader.hpp"

namespace pgflume::load {

void table_writer::write(batch_supply& input) {
  using enum recent_records::when_full;
  const catalog::table_behaviour& behaviour = context_.target.behaviour;
  record_sender& out = out_.emplace(db_, context_.target, context_.options.on_conflict,
                                    context_.options.wire, context_.job, context_.check);
  // An error that names no line can be traced only while its record is at hand.
  const bool fails_late = out.always_stages() || (!out.freezes && behaviour.has_any_triggers);
  // Each chunk ends with the deferred checks, but a later record of the same key may mend a row.
  const bool may_mend_later =
      behaviour.has_deferrable_triggers && context_.options.on_conflict == conflict_action::update;
  const bool in_chunks = context_.rejects.is_open() ||
                         (fails_late && !may_mend_later && behaviour.needs_one_statement().empty());
  recent_.emplace(input, in_chunks ? refuse : drop_oldest, context_.rejects, lines);
  in_chunks ? write_in_chunks(out, *recent_) : write_at_once(out, *recent_);
}

// Deferred checks end each chunk, and the search for a bad record goes back to the savepoint.
void table_writer::accept_changes_so_far() {
  if (context_.target.runs_deferred_checks &&
      context_.target.behaviour.needs_one_statement().empty())
    db_.execute_script("set constraints all immediate; set constraints all deferred");
  db_.execute_script("release pgflume_start; savepoint pgflume_start");
}

void table_writer::blame_by_key(const server_error& cause, const message_text& option) const {
  const recent_records& recent = recent_.value();
  const std::vector<std::uint64_t> found =
      records_with_key(recent, recent.begin(), recent.end(), cause.fields(), context_.target);
  if (found.empty()) {
    throw record_error{message_of(cause) + "\nA load with " + option + " finds the record.", 0,
                       cause.fields()};
  }
  const bool is_repeat = cause.sqlstate() == "23505";
  throw error_for_record(recent[is_repeat ? found.back() : found[0]], {cause.fields(), {}},
                         context_.target);
}

void table_writer::release() {
  recent_.reset();
  if (has_used_temporary_table()) out_->staging->drop();
}

void table_writer::run_deferred_checks() {
  const load_target& target = context_.target;
  const bool may_have_any = target.behaviour.has_any_triggers || target.behaviour.runs_user_code;
  if (may_have_any && target.runs_deferred_checks) db_.execute("set constraints all immediate");
}

void table_writer::write_at_once(record_sender& out, recent_records& recent) {
  // Two more statements cost about as much as this many rows in text, over a network.
  constexpr std::uint64_t shortest_text_run = 4'000;
  const load_target& target = context_.target;
  const std::string obstacle = target.behaviour.needs_one_statement();
  std::uint64_t first = 0;
  bool has_warned = false;
  try {
    for (; out.wait_for(recent, first); first = out.reached()) {
      const open_input& input = recent[first].input();
      if (first > 0 && !obstacle.empty() && !std::exchange(has_warned, true)) {
        context_.job.note("several_statements",
                          input.name + " needs a COPY of its own, as its columns, format or " +
                              "encoding differ, and the table has " + obstacle);
      }
      stored += out.send_best(recent, first, UINT64_MAX, shortest_text_run);
    }
    if (recent.end() == 0) out.send_nothing(recent);
    run_deferred_checks();
  } catch (const server_error& cause) {
    const refusal why = out.refusal_in(cause);
    const std::uint64_t number = first + why.position.row - 1;
    if (why.position.row == 0 || number >= recent.end()) find_bad_record(out, recent, why);
    if (number < recent.begin()) {
      const std::optional<line_range> freed = recent.line_of_freed(number);
      if (!freed) find_bad_record(out, recent, why);
      throw error_for_line(*freed->input, freed->first, why, target);
    }
    throw error_for_record(recent[number], why, target);
  }
}

// This looks among the latest records for one that fails alone as the whole load did.
void table_writer::find_bad_record(record_sender& out, recent_records& recent, const refusal& why) {
  const bool holds_all = recent.begin() == 0;
  recent.stop_reading();
  if (!undo_) blame_by_key(server_error{why.error}, remedy_text("rejects.file"));
  undo_();
  out.freezes = false;
  int patience = 2000;
  const auto compare = [&](record_place place, const refusal& alone) {
    if (!is_same_error(alone.error, why.error)) return --patience > 0;
    throw error_for_record(place, alone, context_.target);
  };
  chunk_loader{out, compare}.load(recent);
  if (why.error.hint.empty() && (!holds_all || patience == 0)) {
    throw server_error{why.error,
                       "A load with " + remedy_text("rejects.file") + " finds the line."};
  }
  throw server_error{why.error};
}

}  // namespace pgflume::load
