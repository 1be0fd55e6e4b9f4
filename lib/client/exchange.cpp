#include <pgflume/detail/exchange.hpp>

#include <utility>

#include "client/engine.hpp"
#include "client/prepared_state.hpp"
#include "client/result_storage.hpp"

namespace pgflume::detail {

exchange::exchange(std::shared_ptr<engine> driven, purpose goal, const query_state& statement,
                   const row_formats& typed_formats, commit_point commits)
    : driven_(std::move(driven)),
      has_asides_(goal == purpose::script || !statement.preceding.empty() ||
                  !statement.following.empty()) {
  if (has_asides_) {
    preceding_results_.reserve(statement.preceding.size());
    std::size_t place = 0;
    for (const auto* asides : {&statement.preceding, &statement.following}) {
      for (const query_state& each : *asides) {
        ++place;
        if (!each.on_result) continue;
        result_handlers_.resize(place);
        result_handlers_.back() = each.on_result;
      }
    }
  }
  driven_->start({.goal = goal,
                  .query = statement,
                  .typed_formats = typed_formats,
                  .use = {commits, !typed_formats.each.empty()}});
}

exchange::~exchange() {
  if (!ended_) driven_->close();
}

progress exchange::advance_past_preceding() {
  session::machine& protocol = driven_->protocol();
  for (;;) {
    const progress reached = driven_->advance();
    if (reached != progress::preceded && (reached != progress::rows || !protocol.is_preceding()))
      return reached;
    try {
      if (!kept_aside_) kept_aside_ = std::make_shared<result_storage>();
      if (reached == progress::rows) {
        kept_aside_->append(protocol);
        continue;
      }
      kept_aside_->columns = protocol.columns();
      kept_aside_->ending = protocol.outcome().progress;
      const std::size_t place = preceding_results_.size();
      preceding_results_.push_back(access::make<result>(std::move(kept_aside_)));
      driven_->trace().end_aside(protocol.outcome());
      if (place < result_handlers_.size() && result_handlers_[place]) {
        result_handlers_[place](preceding_results_.back());
      }
    } catch (...) {
      driven_->close();
      throw;
    }
  }
}

progress exchange::advance() {
  if (failure_) std::rethrow_exception(failure_);
  if (ended_) return progress::done;
  lent_.end();
  try {
    const progress reached = has_asides_ ? advance_past_preceding() : driven_->advance();
    if (!columns_ && !driven_->is_unseen() && !driven_->protocol().is_preceding())
      columns_ = driven_->protocol().columns();
    if (reached == progress::done) end();
    return reached;
  } catch (server_error& cause) {
    // One that a callback met on another connection has its own.
    if (auto& statement = access::state(cause); !statement)
      statement = driven_->trace().running_statement(driven_->protocol().is_preceding());
    end_in_failure(cause);
    throw;
  } catch (const std::exception& cause) {
    end_in_failure(cause);
    throw;
  } catch (...) {
    end_in_failure(std::exception{});
    throw;
  }
}

void exchange::end() {
  const session::verdict& outcome = driven_->protocol().outcome();
  has_committed_ = !outcome.server_failure && !outcome.client_failure &&
                   !outcome.aborted_by_client &&
                   driven_->protocol().state() == connection_state::idle;
  is_procedure_ = driven_->protocol().holds_procedure();
  if (outcome.has_undone_write && is_dropped_silently_) {
    const std::exception_ptr undone = std::make_exception_ptr(rolled_back_error{
        "the statement before this call was undone with all that it had written, because its rows "
        "were not read to their end. This call has not run. Read the rows to their end to keep a "
        "write, or call close() to give it up"});
    driven_->report_later(undone);
    std::rethrow_exception(undone);
  }
  ending_ = outcome.conclude();
  ended_ = true;
  driven_->trace().end(outcome, nullptr, false);
}

void exchange::end_in_failure(const std::exception& cause) noexcept {
  failure_ = std::current_exception();
  ended_ = true;
  const session::machine& protocol = driven_->protocol();
  if (protocol.outcome().stop == session::stop_reason::cancelled) driven_->cancels().forget();
  driven_->trace().end(protocol.outcome(), &cause, protocol.is_preceding());
}

void exchange::leave() noexcept {
  if (!ended_) driven_->protocol().stop(session::stop_reason::left_early);
}

bool exchange::drop(bool silently) noexcept {
  if (ended_) return true;
  is_dropped_silently_ = silently;
  leave();
  // Nobody would take the results of the statements that go with it.
  if (has_asides_ || !driven_->keep_as_leftover()) return false;
  ended_ = true;
  lent_.end();
  driven_->trace().end(driven_->protocol().outcome(), nullptr, false);
  return true;
}

void exchange::rethrow_with_outcome() const {
  if (!has_committed_ && !is_procedure_) throw;
  const std::string outcome =
      has_committed_ ? " (the statement had completed, so any write of it is committed)"
                     : " (what the procedure has committed by itself stays)";
  try {
    throw;
  } catch (const row_count_error& cause) {
    throw row_count_error{message_of(cause) + outcome};
  } catch (const value_error& cause) {
    throw value_error{message_of(cause) + outcome};
  } catch (const type_error& cause) {
    throw type_error{message_of(cause) + outcome};
  }
}

void exchange::fail(std::exception_ptr error) noexcept {
  if (!ended_) driven_->protocol().fail(std::move(error));
}

const column_list& exchange::columns() const noexcept {
  return columns_ ? *columns_ : no_columns();
}

batch_view exchange::batch() const noexcept {
  return lend(driven_->protocol().batch(), driven_->protocol().columns().get(), lent_);
}

const field_piece& exchange::piece() const noexcept { return driven_->protocol().piece(); }

void exchange::keep_batch() {
  if (!kept_) kept_ = std::make_shared<result_storage>();
  kept_->append(driven_->protocol());
}

bool exchange::is_full() const noexcept {
  return driven_->is_unseen() || driven_->protocol().output_is_full();
}

void exchange::add_execution(parameter_list& parameters) {
  driven_->add_execution(parameters);
  parameters.clear();
}

void exchange::add_copy_data(std::string_view bytes) {
  if (!ended_) driven_->protocol().add_copy_data(bytes);
}

void exchange::end_data() {
  if (!ended_) driven_->end_data();
}

result exchange::take_result() {
  if (!kept_) kept_ = std::make_shared<result_storage>();
  kept_->columns = columns_;
  kept_->ending = ending_;
  return access::make<result>(std::move(kept_));
}

prepared_statement exchange::take_prepared(query statement) {
  query_state& state = access::state(statement);
  state.prepared = driven_->take_prepared();
  state.prepared_name = state.prepared->name;
  return access::make<prepared_statement>(std::move(statement));
}

std::optional<notification> exchange::take_notification() noexcept {
  return driven_->protocol().notifications().take();
}

query all_of(std::vector<query> statements) {
  query all{""};
  query_state& state = access::state(all);
  state.preceding.reserve(statements.size());
  for (query& each : statements) {
    const auto& timeout = state.preceding.emplace_back(std::move(access::state(each))).timeout;
    if (timeout && (!state.timeout || *timeout < *state.timeout)) state.timeout = timeout;
  }
  return all;
}

query with_rows(query statement) {
  access::state(statement).wants_rows = true;
  return statement;
}

}  // namespace pgflume::detail
