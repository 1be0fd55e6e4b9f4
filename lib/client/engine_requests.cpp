// How the engine starts a request, and the look-ups that it runs unseen before or after one.
#include <utility>

#include <pgflume/error.hpp>

#include "client/engine.hpp"
#include "types/codec/float_parameters.hpp"

namespace pgflume::detail {

std::string_view engine::statement_for(const session::request& wanted) {
  if (wanted.goal == purpose::prepare) {
    preparing_ = std::make_shared<prepared_state>();
    preparing_->name = statement_registry::new_name();
    preparing_->owner = statements_;
    return preparing_->name;
  }
  if (!wanted.query.prepared) return {};
  if (wanted.query.prepared->owner != statements_) {
    throw usage_error{"the statement was prepared on another connection, or in another lease"};
  }
  return wanted.query.prepared->name;
}

std::shared_ptr<const prepared_state> engine::take_prepared() {
  if (bases_) preparing_->parameter_types = bases_->bases();
  return std::move(preparing_);
}

void engine::send(const session::request& wanted) {
  probe_.reset();
  bases_.reset();
  unprobed_sql_.clear();
  const bool is_plain = wanted.statement.empty();
  if (is_plain && (wanted.goal == purpose::read_rows || wanted.goal == purpose::execute)) {
    protocol_.check_encoding(wanted.query.parameters);
    if (probe(wanted, codecs::which_floats::those_a_cast_rounds)) return;
  }
  if (is_plain && wanted.goal == purpose::pipeline) unprobed_sql_ = wanted.query.sql;
  protocol_.start(wanted);
}

bool engine::probe(const session::request& wanted, codecs::which_floats which) {
  std::vector<std::size_t> floats = codecs::find_floats(wanted.query.parameters, which);
  if (floats.empty() || !numeric_probe::may_cast(wanted.query.sql)) return false;
  auto made = std::make_unique<numeric_probe>(wanted, std::move(floats));
  made->start(protocol_, wanted.closing);
  probe_ = std::move(made);
  return true;
}

void engine::add_execution(parameter_list& parameters) {
  // The first set shows the types, and any later one may have more digits.
  if (!unprobed_sql_.empty() && protocol_.outcome().stop == session::stop_reason::none) {
    query_state first;
    first.sql = std::exchange(unprobed_sql_, {});
    first.parameters = parameters;
    try {
      probe({purpose::pipeline, first}, codecs::which_floats::all);
    } catch (...) {
      if (!protocol_.busy()) close();  // The pipeline is gone, and must not seem to have ended.
      throw;
    }
  }
  probe_ ? probe_->add_execution(protocol_, parameters) : protocol_.add_execution(parameters);
}

void engine::end_data() { probe_ ? probe_->end_data(protocol_) : protocol_.end_data(); }

void engine::take_unseen_rows() {
  if (probe_) probe_->take_rows(protocol_.batch());
  if (bases_) bases_->take_rows(protocol_.batch());
}

bool engine::resume() {
  if (probe_) return probe_->resume(protocol_);
  if (protocol_.outcome().server_failure) return false;
  if (protocol_.goal() == purpose::reset) {
    protocol_.notifications() = {};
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
