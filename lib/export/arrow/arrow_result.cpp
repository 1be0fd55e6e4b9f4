// A statement's result that never keeps the statement from its end.
#include <pgflume/arrow_result.hpp>

#include "export/arrow/statement_reader.hpp"

namespace pgflume {

arrow_result::arrow_result(connection& db, const query& statement,
                           std::optional<arrow_parameters> sets, const arrow_options& options) {
  const bool commits = db.state() == connection_state::idle;
  state_ = std::make_unique<exporter::statement_reader>(db, statement, std::move(sets), options);
  state_->start();
  if (commits || !is_running()) finish();
}

arrow_result::~arrow_result() {
  try {
    discard();
  } catch (...) {  // The transaction has failed, which its next statement or its commit says.
  }
}

ArrowSchema arrow_result::schema() const {
  const exporter::arrow_plan* const plan = state_->plan();
  if (plan == nullptr) return format::arrow::make_schema({}).hand_over();
  return format::arrow::make_schema(plan->fields()).hand_over();
}

ArrowArray arrow_result::next() {
  try {
    format::arrow::owned_array batch = state_->next();
    if (!is_running()) state_->commit();
    return batch.hand_over();
  } catch (const value_error&) {
    if (!is_running()) state_->commit();
    throw;
  }
}

bool arrow_result::is_running() const noexcept { return state_->is_running(); }

void arrow_result::finish() {
  state_->run_to_end(true);
  state_->commit();
}

void arrow_result::discard() {
  state_->run_to_end(false);
  state_->commit();
}

const std::optional<summary>& arrow_result::ending() const noexcept { return state_->ending(); }

}  // namespace pgflume
