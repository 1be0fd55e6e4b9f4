// How the engine starts a request, and the look-ups that it runs unseen before or after one.
#include <utility>

#include <pgflume/error.hpp>

#include "client/engine.hpp"

namespace pgflume::detail {

std::string_view engine::statement_for(const session::request& wanted) {
  if (wanted.goal == purpose::prepare) {
    preparing_ = std::make_shared<prepared_state>();
    preparing_->name = "pgflume_" + random_name_part();
    preparing_->owner = statements_;
    return preparing_->name;
  }
  require_own(wanted.query);
  for (const query_state& each : wanted.query.preceding) require_own(each);
  return wanted.query.prepared ? wanted.query.prepared->name : std::string_view{};
}

void engine::require_own(const query_state& statement) const {
  if (!statement.prepared) return;
  const std::shared_ptr<statement_registry>& owner = statement.prepared->owner;
  if (owner == statements_ || owner == lasting_statements_) return;
  throw usage_error{"the statement was prepared on another connection, or in another lease"};
}

std::shared_ptr<const prepared_state> engine::take_prepared() {
  if (bases_) preparing_->parameter_types = bases_->bases();
  return std::move(preparing_);
}

void engine::send(const session::request& wanted) {
  probe_.reset();
  bases_.reset();
  unprobed_.reset();
  protocol_.check_encoding(wanted.query.parameters);
  if (wanted.goal != purpose::pipeline && probe(wanted)) return;
  if (wanted.goal == purpose::pipeline && !wanted.query.prepared) {
    unprobed_ = wanted.query;
    unprobed_formats_ = wanted.typed_formats;
  }
  runner_.start(protocol_, wanted);
}

bool engine::probe(const session::request& wanted) {
  if (!numeric_probe::is_needed(wanted)) return false;
  auto made = std::make_unique<numeric_probe>(wanted, runner_);
  made->start(protocol_, wanted.closing);
  probe_ = std::move(made);
  return true;
}

void engine::add_execution(parameter_list& parameters) {
  if (recorder != nullptr) recorder->add_execution(parameters);
  if (unprobed_ && protocol_.outcome().stop == session::stop_reason::none) {
    query_state first = *std::exchange(unprobed_, std::nullopt);
    first.parameters = parameters;
    try {
      probe({purpose::pipeline, first, unprobed_formats_});
    } catch (...) {
      if (!protocol_.busy()) close();  // The pipeline is gone, and must not seem to have ended.
      throw;
    }
  }
  probe_ ? probe_->add_execution(protocol_, parameters) : protocol_.add_execution(parameters);
}

void engine::end_data() { probe_ ? probe_->end_data(protocol_) : protocol_.end_data(); }

void engine::take_unseen_rows() {
  if (probe_ && !probe_->has_ended()) probe_->take_rows(protocol_.batch());
  runner_.take_rows(protocol_.batch());
  if (bases_) bases_->take_rows(protocol_.batch());
}

bool engine::resume_probe() {
  try {
    return probe_->resume(protocol_);
  } catch (const usage_error&) {
    if (protocol_.busy()) throw;
    protocol_.fail(std::current_exception());  // The statement could not be sent.
    return false;
  }
}

bool engine::resume() {
  if (probe_ && !probe_->has_ended()) return resume_probe();
  if (runner_.resume(protocol_)) return true;
  if (protocol_.outcome().server_failure) return false;
  if (protocol_.goal() == purpose::reset) {
    protocol_.notifications() = {};
    statements_->collect_dropped(closing_);
    statements_ = std::make_shared<statement_registry>();
  }
  if (protocol_.goal() != purpose::prepare || bases_) return false;
  preparing_->columns = protocol_.columns();
  bases_.emplace(protocol_.parameter_types());
  if (protocol_.outcome().stop == session::stop_reason::none) return bases_->start(protocol_);
  protocol_.give_up();
  return false;
}

}  // namespace pgflume::detail
