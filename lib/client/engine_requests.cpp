// How the engine starts a request, and the look-ups that it runs unseen before or after one.
#include <algorithm>
#include <utility>

#include <pgflume/error.hpp>

#include "client/engine.hpp"
#include "types/codec/parameter_forms.hpp"

namespace pgflume::detail {
namespace {

void transcribe(const parameter_list& parameters, std::string& text) {
  for (const std::optional<std::string>& value : codecs::as_text(parameters)) {
    text.append(value.value_or("")) += ' ';
  }
}

void transcribe(const query_state& statement, std::string& text) {
  text.append(statement.sql) += ' ';
  transcribe(statement.parameters, text);
  for (const query_state& each : statement.preceding) transcribe(each, text);
}

bool is_ending(std::string_view sql) noexcept {
  return session::ends_transaction(session::kind_of(sql));
}

bool has_ending(const session::request& wanted, session::backslashes strings) {
  const query_state& query = wanted.query;
  switch (wanted.goal) {
    case purpose::script:
      return std::ranges::any_of(session::statements_of(query.sql, strings), is_ending);
    case purpose::several:
      return !query.preceding.empty() && is_ending(query.preceding.back().sql);
    case purpose::read_rows:
    case purpose::read_field:
    case purpose::execute:
      return is_ending(query.sql);
    default:
      return false;
  }
}

bool ends_before_last(const session::request& pipeline) {
  if (pipeline.goal == purpose::pipeline) return is_ending(pipeline.query.sql);
  const std::vector<query_state>& all = pipeline.query.preceding;
  return !all.empty() &&
         std::ranges::any_of(all.begin(), all.end() - 1, is_ending, &query_state::sql);
}

}  // namespace

// A pipeline's transaction and a guard's are promised to be all or nothing.
void engine::refuse_early_ending(const session::request& wanted) const {
  const bool is_pipeline = wanted.goal == purpose::pipeline || wanted.goal == purpose::several;
  if (is_pipeline && ends_before_last(wanted)) {
    throw usage_error{
        "nothing was sent: a pipeline takes effect whole or not at all, so only its last statement "
        "may commit or roll back"};
  }
  if (guarded_transaction_ == protocol_.transactions_ended() && !wanted.query.speaks_for_guard &&
      has_ending(wanted, protocol_.strings())) {
    throw usage_error{
        "nothing was sent: SQL cannot end the transaction of a guard or of transact(), so call the "
        "guard's commit() or rollback()"};
  }
}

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
  floats_.reset();
  bases_.reset();
  untyped_pipeline_.reset();
  if (transcript != nullptr) transcribe(wanted.query, *transcript);
  protocol_.check_encoding(wanted.query.parameters);
  if (wanted.goal != purpose::pipeline && type_floats(wanted)) return;
  if (wanted.goal == purpose::pipeline && !wanted.query.prepared) {
    untyped_pipeline_ = std::make_unique<session::held_request>(wanted);
  }
  runner_.start(protocol_, wanted);
}

bool engine::type_floats(const session::request& wanted) {
  if (!float_typing::is_needed(wanted)) return false;
  auto made = std::make_unique<float_typing>(wanted, runner_);
  made->start(protocol_, wanted.closing);
  floats_ = std::move(made);
  return true;
}

void engine::add_execution(parameter_list& parameters) {
  if (transcript != nullptr) transcribe(parameters, *transcript);
  if (untyped_pipeline_ && protocol_.outcome().stop == session::stop_reason::none) {
    const std::unique_ptr<session::held_request> first = std::move(untyped_pipeline_);
    first->query.parameters = parameters;
    try {
      type_floats(first->borrow());
    } catch (...) {
      if (!protocol_.busy()) close();  // The pipeline is gone, and must not seem to have ended.
      throw;
    }
  }
  floats_ ? floats_->add_execution(protocol_, parameters) : protocol_.add_execution(parameters);
}

void engine::end_data() { floats_ ? floats_->end_data(protocol_) : protocol_.end_data(); }

void engine::take_unseen_rows() {
  if (floats_ && !floats_->has_ended()) floats_->take_rows(protocol_.batch());
  runner_.take_rows(protocol_.batch());
  if (bases_) bases_->take_rows(protocol_.batch());
}

bool engine::resume_floats() {
  try {
    return floats_->resume(protocol_);
  } catch (const error&) {
    protocol_.fail(std::current_exception());  // The statement, or its first set, was not sent.
    return protocol_.busy();
  }
}

bool engine::resume() {
  if (floats_ && !floats_->has_ended()) return resume_floats();
  if (runner_.resume(protocol_)) return true;
  if (protocol_.outcome().server_failure) return false;
  if (protocol_.goal() != purpose::prepare || bases_) return false;
  preparing_->columns = protocol_.columns();
  bases_.emplace(protocol_.parameter_types());
  if (protocol_.outcome().stop == session::stop_reason::none) return bases_->start(protocol_);
  protocol_.give_up();
  return false;
}

}  // namespace pgflume::detail
