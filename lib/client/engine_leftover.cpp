// A leftover is the unread rest of a query that was left early inside a transaction. A cancel would
// fail the transaction, and reading on could take hours. So the next request decides: a rollback
// cancels the leftover, and anything else waits behind it.
#include <utility>

#include <pgflume/error.hpp>

#include "client/engine.hpp"

namespace pgflume::detail {
namespace {

// Whether the request starts by undoing the work of the statement before it.
bool starts_with_rollback(const session::request& wanted) noexcept {
  if (wanted.goal == purpose::describe || wanted.goal == purpose::prepare) return false;
  const query_state& query = wanted.query;
  const session::statement_kind kind =
      session::kind_of(query.preceding.empty() ? query.sql : query.preceding.front().sql);
  return kind == session::statement_kind::rollback ||
         kind == session::statement_kind::rollback_to_savepoint;
}

}  // namespace

bool engine::keep_as_leftover() noexcept {
  const session::verdict& so_far = protocol_.outcome();
  const bool is_query =
      protocol_.goal() == purpose::read_rows || protocol_.goal() == purpose::read_field;
  if (state() != connection_state::busy || !is_query || !protocol_.busy() ||
      !protocol_.in_transaction() || is_unseen() || !protocol_.output().is_empty() ||
      so_far.interrupted() || cancels().interrupted() || so_far.client_failure) {
    return false;
  }
  cancels().disarm();
  leftover_statement_ = trace_.running_statement(false);
  has_leftover_ = true;
  running_ = false;
  return true;
}

void engine::wait_behind_leftover(const session::request& wanted) {
  behind_leftover_ = std::make_unique<session::held_request>(wanted);
  watchdog_.aim_at(link_->handle());
  if (starts_with_rollback(wanted)) protocol_.cancel_rest();
}

// False if the request cannot start, and the machine's outcome says why.
bool engine::start_after_leftover() {
  has_leftover_ = false;
  const std::unique_ptr<session::held_request> next = std::move(behind_leftover_);
  const session::verdict& left = protocol_.outcome();
  if (left.interrupted() || left.client_failure) return false;
  // A rollback makes the failure moot. A commit is still sent, to end the failed transaction.
  std::exception_ptr failure;
  if (left.server_failure && !left.cancel_wanted) {
    server_error cause{*left.server_failure};
    access::state(cause) = std::move(leftover_statement_);
    failure = std::make_exception_ptr(cause);
    protocol_.fail(failure);
    if (next->goal != purpose::commit) return false;
  }
  require_open();
  const bool is_cancelled = cancels().interrupted();
  try {
    session::request wanted = next->borrow();
    dispatch(wanted);
  } catch (const usage_error&) {
    protocol_.fail(std::current_exception());
    return false;
  }
  if (failure) protocol_.fail(failure);
  if (next->goal == purpose::await_notification) watchdog_.start(next->query.timeout);
  if (is_cancelled) cancels().interrupt();
  return true;
}

}  // namespace pgflume::detail
