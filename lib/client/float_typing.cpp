#include "client/float_typing.hpp"

#include <algorithm>
#include <utility>

#include <pgflume/codecs/integers.hpp>
#include <pgflume/detail/oids.hpp>

#include "types/codec/float_parameters.hpp"

namespace pgflume::detail {
namespace {

// These classes cover `$1 is null` and `$1 + $2`. Any other error would hit the statement too.
bool may_be_about_types(const diagnostic& failure) noexcept {
  return failure.sqlstate.starts_with("42") || failure.sqlstate.starts_with("22") ||
         failure.sqlstate.starts_with("0A");
}

bool have_same_types(const column_list* left, const column_list* right) noexcept {
  return left != nullptr && right != nullptr &&
         std::ranges::equal(*left, *right, {}, &column::type_oid, &column::type_oid);
}

bool has_untyped_floats(const query_state& statement) noexcept {
  return !statement.prepared &&
         std::ranges::any_of(statement.parameters.types, codecs::holds_floats);
}

}  // namespace

bool float_typing::is_needed(const session::request& wanted) noexcept {
  switch (wanted.goal) {
    case purpose::read_rows:
    case purpose::read_field:
    case purpose::execute:
    case purpose::pipeline:
      return has_untyped_floats(wanted.query);
    case purpose::several:
      return std::ranges::any_of(wanted.query.preceding, has_untyped_floats);
    default:
      return false;
  }
}

float_typing::float_typing(const session::request& held, statement_runner& runner)
    : held_(held), runner_(runner), is_settled_(held.query.preceding.size()) {}

query_state& float_typing::subject() noexcept {
  return held_.goal == purpose::several ? held_.query.preceding[subject_] : held_.query;
}

void float_typing::start(session::machine& protocol, std::span<const std::string> closing) {
  for (; held_.goal == purpose::several; ++subject_) {
    if (subject_ == is_settled_.size()) return run_held(protocol);
    if (!is_settled_[subject_] && has_untyped_floats(subject())) break;
  }
  subject_writes_ =
      session::is_write(subject().sql) || session::size_of_writing_with(subject().sql) != 0;
  numerics_.clear();
  untyped_.clear();
  std::vector<oid> types{subject().parameters.types.begin(), subject().parameters.types.end()};
  for (std::size_t at = 0; at < types.size(); ++at) {
    if (!codecs::holds_floats(types[at])) continue;
    numerics_.push_back(at);
    types[at] = 0;
  }
  describe(protocol, types, stage::inferring, closing);
}

void float_typing::describe(session::machine& protocol, std::span<const oid> types, stage next,
                            std::span<const std::string> closing) {
  query_state asked;
  asked.sql = subject().sql;
  asked.parameters.types.append(types);
  protocol.start({.goal = purpose::describe,
                  .query = asked,
                  .closing = closing,
                  .spares_transaction = protocol.in_transaction()});
  stage_ = next;
}

void float_typing::take_rows(batch_view rows) {
  if (inferred_) inferred_->take_rows(rows);
}

bool float_typing::resume(session::machine& protocol) {
  if (protocol.outcome().stop != session::stop_reason::none) {
    protocol.give_up();
    return false;
  }
  if (protocol.outcome().server_failure) return after_refusal(protocol);
  if (stage_ == stage::inferring) {
    after_inferring(protocol);
  } else if (stage_ == stage::looking_up) {
    after_looking_up(protocol);
  } else {
    // In `select price * $1`, the float decides the result's type, and so it stays one.
    if (stage_ == stage::comparing &&
        !have_same_types(inferred_columns_.get(), protocol.columns().get())) {
      numerics_.clear();
    }
    after_subject(protocol);
  }
  return true;
}

bool float_typing::after_refusal(session::machine& protocol) {
  if ((stage_ != stage::inferring && stage_ != stage::comparing) ||
      !may_be_about_types(*protocol.outcome().server_failure)) {
    return false;
  }
  if (stage_ == stage::inferring) {
    if (!subject_writes_) numerics_.clear();
    untyped_ = numerics_;
  }
  stage_ = stage::recovering;
  if (protocol.state() == connection_state::idle) {
    after_subject(protocol);
  } else {
    query_state undo;
    undo.sql = session::undo_spared_sql;
    protocol.start({purpose::script, undo});
  }
  return true;
}

void float_typing::after_inferring(session::machine& protocol) {
  inferred_columns_ = protocol.columns();
  const std::vector<oid>& chosen = protocol.parameter_types();
  std::vector<oid> types(subject().parameters.types.size());
  for (const std::size_t at : numerics_) types[at] = at < chosen.size() ? chosen[at] : 0;
  stage_ = stage::looking_up;
  if (!inferred_.emplace(types).start(protocol)) after_looking_up(protocol);
}

// In a write, `coalesce($1, 0)` infers an integer and may yet be stored in a `numeric`. A query
// stores nothing, so there the server makes no cast that the SQL does not spell.
void float_typing::after_looking_up(session::machine& protocol) {
  const std::vector<fixed_type> bases = inferred_ ? inferred_->bases() : std::vector<fixed_type>{};
  std::erase_if(numerics_, [&](std::size_t at) {
    const oid element = oids::element_of(bases[at].type);
    const oid scalar = element != 0 ? element : bases[at].type;
    if (!subject_writes_ || !is_sql_integer(scalar)) return scalar != oids::numeric;
    untyped_.push_back(at);
    return false;
  });
  if (numerics_.empty() || subject_writes_ || !inferred_columns_) return after_subject(protocol);
  describe(protocol, subject().parameters.types, stage::comparing);
}

void float_typing::retype(parameter_list& parameters) const {
  codecs::require_numeric_keeps(parameters, untyped_);
  codecs::send_as_numeric(parameters, numerics_);
}

void float_typing::after_subject(session::machine& protocol) {
  if (held_.goal != purpose::several) return run_held(protocol);
  const short_list<oid> types = subject().parameters.types;
  for (std::size_t at = subject_; at < is_settled_.size(); ++at) {
    query_state& each = held_.query.preceding[at];
    if (each.prepared || each.sql != subject().sql ||
        !std::ranges::equal(each.parameters.types, types))
      continue;
    retype(each.parameters);
    is_settled_[at] = true;
  }
  start(protocol, {});
}

void float_typing::run_held(session::machine& protocol) {
  stage_ = stage::ended;
  if (held_.goal == purpose::pipeline) {
    held_.query.parameters = {};
  } else if (held_.goal != purpose::several) {
    retype(held_.query.parameters);
  }
  runner_.start(protocol, held_.borrow());
  held_.query = {};  // Its parameters may be large.
  for (parameter_list& set : waiting_sets_) add_execution(protocol, set);
  waiting_sets_.clear();
  if (has_data_ended_) protocol.end_data();
}

void float_typing::add_execution(session::machine& protocol, parameter_list& parameters) {
  if (!has_ended()) {
    protocol.check_encoding(parameters);
    session::refuse_named_composites(parameters);
    waiting_sets_.push_back(parameters);
    return;
  }
  retype(parameters);
  protocol.add_execution(parameters);
}

void float_typing::end_data(session::machine& protocol) {
  has_data_ended_ = true;
  if (has_ended()) protocol.end_data();
}

}  // namespace pgflume::detail
