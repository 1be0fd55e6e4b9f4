#include <pgflume/transaction.hpp>

#include <pgflume/connection.hpp>

#include "client/engine.hpp"

namespace pgflume {
namespace {

using detail::purpose;
using detail::transaction_scope;

void run(const transaction_scope& scope, purpose goal, const query& statement) {
  detail::blocking_exchange{scope.driven(), goal, detail::access::state(statement)}.finish();
}

enum class undoer { caller, destructor };

void undo(transaction_scope& scope, undoer who = undoer::caller) {
  if (const std::optional<std::string> sql = scope.undoing_sql()) {
    query statement{*sql};
    detail::access::state(statement).speaks_for_guard = true;
    // A stalled link must not hold up a destructor for ever.
    if (who == undoer::destructor) {
      detail::access::state(statement).timeout = scope.driven()->cancel_timeout();
    }
    run(scope, purpose::script, statement);
  }
  scope.ended(detail::ending::undone);
}

// Later work must never commit what a guard meant to undo.
void undo_or_close(transaction_scope& scope) noexcept {
  try {
    undo(scope, undoer::destructor);
  } catch (...) {
    close_blocking(*scope.driven());
  }
}

void open(transaction_scope& scope) {
  try {
    run(scope, scope.opens_by_script() ? purpose::script : purpose::execute, scope.opening_sql());
  } catch (const server_error&) {
    // A cancelled BEGIN or a refused snapshot leaves a failed transaction, and no guard to end it.
    if (!scope.is_savepoint()) {
      scope.opened();
      undo_or_close(scope);
    }
    throw;
  }
  scope.opened();
}

}  // namespace

transaction::transaction(connection& db, const transaction_options& options)
    : scope_(db.engine(), options) {
  open(scope_);
}

transaction::~transaction() { undo_or_close(scope_); }

void transaction::commit() {
  try {
    run(scope_, purpose::commit, scope_.keeping_sql());
  } catch (const commit_unknown_error&) {
    scope_.note_doubt();
    throw;
  }
  scope_.ended(detail::ending::kept);
}

void transaction::rollback() { undo(scope_); }

savepoint::savepoint(transaction& within) : scope_(within.scope_.nested()) { open(scope_); }

savepoint::~savepoint() { undo_or_close(scope_); }

void savepoint::release() {
  run(scope_, purpose::execute, scope_.keeping_sql());
  scope_.ended(detail::ending::kept);
}

void savepoint::rollback() { undo(scope_); }

}  // namespace pgflume
