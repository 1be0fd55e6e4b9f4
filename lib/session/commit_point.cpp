// How the machine holds a statement's commit back until the caller has taken its last row, and ends
// a transaction block that it has opened itself.
#include "session/machine.hpp"

namespace pgflume::session {

bool machine::is_at_commit_point() const noexcept {
  if (expected() == reply::ready) return true;
  return expected() == reply::many_completed && !wants_data_ && completions_ == executions_;
}

bool machine::may_commit() const noexcept {
  return verdict_.stop == stop_reason::none && !verdict_.client_failure && !verdict_.server_failure;
}

void machine::pass_commit_point() {
  plan_.holds_commit = false;
  if (may_commit()) verdict_.has_rows_for_caller = false;
  if (verdict_.server_failure) return out_.sync();
  if (plan_.has_savepoint) return end_own_block();
  if (may_commit()) return out_.sync();
  verdict_.has_undone_write = plan_.is_procedure && verdict_.stop == stop_reason::left_early;
  abort_transaction();
  expect_instead({reply::ready});
}

void machine::end_own_block() {
  // A late cancel request can hit the ending, which then runs again. The question whether the
  // statement had written is dropped if it keeps failing.
  constexpr int most_questions = 3;
  const bool asks = plan_.has_savepoint && verdict_.has_bound &&
                    verdict_.stop == stop_reason::left_early && block_endings_++ < most_questions;
  verdict_.aborted_by_client |= !may_commit() && !verdict_.server_failure;
  out_.query(may_commit() ? "commit" : asks ? undo_range_sql : "rollback");
  expect_instead({reply::block_ended});
}

void machine::handle_block_end(wire::message message) {
  if (message.type == wire::backend::data_row) {
    verdict_.has_undone_write = true;
  } else if (message.type != wire::backend::command_complete &&
             message.type != wire::backend::row_description) {
    handle_ready(message);
  }
}

// The protocol has no message for this, but running a portal that does not exist does it.
void machine::abort_transaction() {
  verdict_.aborted_by_client = true;
  wants_data_ = plan_.holds_commit = false;
  out_.execute("cancelled by the client");
  out_.sync();
}

}  // namespace pgflume::session
