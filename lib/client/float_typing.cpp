#include "client/float_typing.hpp"

#include <algorithm>
#include <utility>

#include <pgflume/codecs/integers.hpp>
#include <pgflume/detail/oids.hpp>
#include <pgflume/sqlstate.hpp>

namespace pgflume::detail {
namespace {

using codecs::float_form;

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
  lacks_table_ = false;
  floats_.clear();
  for (std::size_t at = 0; at < subject().parameters.types.size(); ++at) {
    if (codecs::holds_floats(subject().parameters.types[at])) floats_.push_back({at});
  }
  asked_ = floats_;
  infer(protocol, closing);
}

void float_typing::infer(session::machine& protocol, std::span<const std::string> closing) {
  std::vector<oid> types{subject().parameters.types.begin(), subject().parameters.types.end()};
  for (const parameter& each : asked_) types[each.position] = 0;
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
  if (bases_) bases_->take_rows(rows);
}

bool float_typing::resume(session::machine& protocol) {
  if (protocol.outcome().stop != session::stop_reason::none) {
    protocol.give_up();
    return false;
  }
  if (protocol.outcome().server_failure) return after_refusal(protocol);
  const bool is_described = !std::exchange(is_recovering_, false);
  if (is_described && stage_ == stage::inferring) {
    const std::vector<oid>& chosen = protocol.parameter_types();
    for (parameter& each : asked_) {
      each.inferred = each.position < chosen.size() ? chosen[each.position] : 0;
      each.columns = protocol.columns();
    }
  } else if (is_described && stage_ == stage::comparing) {
    // In `select price * $1`, the float decides the result's type, and so it stays one.
    for (parameter& each : floats_) {
      if (!have_same_types(each.columns.get(), protocol.columns().get()))
        each.form = float_form::binary;
    }
  }
  go_on(protocol);
  return true;
}

bool float_typing::after_refusal(session::machine& protocol) {
  const diagnostic& failure = *protocol.outcome().server_failure;
  if (is_recovering_ || stage_ == stage::looking_up || !may_be_about_types(failure)) return false;
  // An earlier statement of the same pipeline may be about to make it.
  lacks_table_ |= failure.sqlstate == sqlstate::undefined_table ||
                  failure.sqlstate == sqlstate::undefined_column;
  if (stage_ == stage::inferring && asked_.size() > 1 && !lacks_table_) asked_ = asked_.first(0);
  if (protocol.state() == connection_state::idle) {
    go_on(protocol);
  } else {
    is_recovering_ = true;
    query_state undo;
    undo.sql = session::undo_spared_sql;
    protocol.start({purpose::script, undo});
  }
  return true;
}

void float_typing::go_on(session::machine& protocol) {
  if (stage_ == stage::comparing) return after_subject(protocol);
  if (stage_ == stage::looking_up) return choose_forms(protocol);
  if (std::to_address(asked_.end()) == std::to_address(floats_.end())) return look_up(protocol);
  asked_ = {std::to_address(asked_.end()), 1};
  infer(protocol);
}

void float_typing::look_up(session::machine& protocol) {
  std::vector<oid> types(floats_.size());
  std::ranges::transform(floats_, types.begin(), &parameter::inferred);
  stage_ = stage::looking_up;
  if (!bases_.emplace(types).start(protocol)) choose_forms(protocol);
}

// In a write, `coalesce($1, 0)` infers an integer and may yet be stored in a `numeric`. A query
// stores nothing, so there the server makes no cast that the SQL does not spell. In a pipeline,
// earlier statements may change what a name means, so the server infers the type again as it runs.
void float_typing::choose_forms(session::machine& protocol) {
  const std::vector<fixed_type> bases = bases_->bases();
  bool has_numeric = false;
  for (std::size_t at = 0; at < floats_.size(); ++at) {
    parameter& each = floats_[at];
    const oid element = oids::element_of(bases[at].type);
    const oid scalar = element != 0 ? element : bases[at].type;
    const oid given = subject().parameters.types[each.position];
    if (scalar == oids::numeric) {
      each.form = float_form::numeric;
      has_numeric = true;
    } else if (!subject_writes_) {
      continue;
    } else if (lacks_table_ || (subject_ != 0 && bases[at].type == given)) {
      each.form = float_form::untyped;
    } else if (scalar == 0 || is_sql_integer(scalar)) {
      each.form = float_form::numeric_for_any_number;
    }
  }
  const auto has_result = [](const parameter& each) { return each.columns != nullptr; };
  if (!has_numeric || subject_writes_ || std::ranges::none_of(floats_, has_result))
    return after_subject(protocol);
  describe(protocol, subject().parameters.types, stage::comparing);
}

void float_typing::retype(parameter_list& parameters) const {
  std::vector<float_form> forms(parameters.types.size(), float_form::binary);
  for (const parameter& each : floats_) {
    if (each.position < forms.size()) forms[each.position] = each.form;
  }
  codecs::reform_floats(parameters, forms);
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
