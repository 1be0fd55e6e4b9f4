#include "load/share.hpp"

#include "client/engine.hpp"
#include "io/send_buffer.hpp"
#include "load/spool.hpp"
#include "load/truncation.hpp"
#include "load/waiting_room.hpp"

namespace pgflume::transfer {

void share::begin(bool as_utf8) {
  transaction_.emplace(db_);
  io::widen_send_buffer(detail::access::state(db_)->socket());
  // The server is idle while a slow source or another share is waited for.
  db_.execute("set local idle_in_transaction_session_timeout = 0");
  if (as_utf8) use_utf8_locally(db_);
}

void share::lock(const target_name& name, const load_options& options) {
  lock_target(db_, name, options.truncate ? target_lock::to_truncate : target_lock::to_add_rows);
  process_id_ = check_target(db_, name);
}

void share::load(const load_context& context) {
  const load_options& options = context.options;
  const load_target& target = context.target;
  destination to{db_, target, options.on_conflict};
  const bool merges = options.on_conflict != conflict_action::fail;
  // FREEZE needs the TRUNCATE in its own subtransaction, so it rules out pieces.
  to.freezes = options.truncate && target.can_freeze && !merges && !context.rejects.is_open();
  // An error that names no line can be traced only while its record is at hand.
  const bool in_pieces =
      context.rejects.is_open() ||
      ((merges || target.has_late_checks) && target.needs_one_statement.empty() && !to.freezes);

  db_.execute("savepoint pgflume_start");
  if (options.truncate) truncate_target(db_, target, options.children);
  sender out{to, options.wire, context.job, context.check};
  record_window window{
      context.source,
      in_pieces ? record_window::when_full::refuse : record_window::when_full::drop_oldest,
      context.rejects, options.jobs > 1 ? &lines_ : nullptr};
  in_pieces ? sift(out, window, context) : stream(out, window, context);
}

// As the server's own COPY of an empty file, this checks privileges and fires statement triggers.
void share::send_nothing(sender& out, const record_window& window) {
  if (!window.latest_input() || window.latest_input()->layout.columns.empty()) return;
  running_copy{out.to(), *window.latest_input(), wire_format::text}.finish();
}

void share::stream(sender& out, record_window& window, const load_context& context) {
  const load_target& target = context.target;
  std::uint64_t first = 0;
  bool has_warned = false;
  try {
    for (bool needs_text = false; out.reach(window, first); first = out.reached()) {
      const open_input& input = window[first].input();
      if (first > 0 && !target.needs_one_statement.empty() && !std::exchange(has_warned, true)) {
        context.job.warn(input.name + " needs a COPY of its own, as its columns, format or " +
                         "encoding differ, and the table has " + target.needs_one_statement);
      }
      loaded_ +=
          out.send(window, first, UINT64_MAX,
                   needs_text && !input.is_binary() ? wire_format::text : out.best_format(input));
      needs_text |= out.met_other_spelling();
    }
    if (window.end() == 0) send_nothing(out, window);
    db_.execute("set constraints all immediate");
  } catch (const server_error& cause) {
    const refusal why = out.refusal_in(cause);
    const std::uint64_t number = first + why.position.row - 1;
    if (why.position.row > 0 && number < window.begin()) {
      if (const auto place = window.trail().find(number)) {
        throw blame_line(*place->input, place->line, why.error, why.position, target);
      }
    }
    if (why.position.row == 0 || number < window.begin() || number >= window.end()) {
      search(out, window, why, context);
    }
    throw blame(window[number], why.error, why.position, target);
  }
}

// Looks among the latest records for one that fails alone as the whole load did.
void share::search(sender& out, record_window& window, const refusal& why,
                   const load_context& context) {
  const bool holds_all = window.begin() == 0;
  window.seal();
  db_.execute("rollback to pgflume_start");
  if (context.options.truncate) truncate_target(db_, context.target, context.options.children);
  out.to().freezes = false;
  int patience = 2000;
  const auto compare = [&](record_place place, const refusal& alone) {
    if (!say_the_same(alone.error, why.error)) return --patience > 0;
    throw blame(place, alone.error, alone.position, context.target);
  };
  sifter{out, {.on_bad = compare}}.sift(window);
  diagnostic error = why.error;
  if (error.hint.empty() && (!holds_all || patience == 0)) {
    error.hint = "A load with --reject-file finds the line.";
  }
  throw server_error{std::move(error)};
}

void share::sift(sender& out, record_window& window, const load_context& context) {
  // A statement trigger must fire once, so the pieces only rehearse the load.
  std::optional<spool> good;
  if (context.target.has_statement_triggers) {
    good.emplace();
    db_.execute("savepoint pgflume_rehearsal");
  }
  waiting_room doubtful{context.target, context.rejects, context.job};
  std::optional<staging_table>& staging = out.to().staging;
  staging_table::turn turn = staging_table::turn::overtaking;
  const auto keep_turns = [&] {
    if (staging && !doubtful.is_empty()) staging->set_turn(turn);
  };
  sifter loader{out,
                {[&](const record_window& holder, std::uint64_t first, std::uint64_t end) {
                   if (good) good->add(holder, first, end);
                 },
                 [&](record_place place, const refusal& why) {
                   doubtful.receive(place, why);
                   keep_turns();
                   return true;
                 }}};
  loader.sift(window);
  turn = staging_table::turn::late;
  keep_turns();
  doubtful.clear(loader);
  loaded_ = loader.loaded();
  if (good) {
    db_.execute("rollback to pgflume_rehearsal");
    if (staging) staging->set_turn(staging_table::turn::in_order);  // The rehearsal checked it.
    loaded_ = good->send(out.to(), context.check);
  }
  if (good ? good->is_empty() : window.end() == 0) send_nothing(out, window);
  db_.execute("set constraints all immediate");
}

}  // namespace pgflume::transfer
