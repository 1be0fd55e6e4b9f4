#include "client/numeric_probe.hpp"

#include <algorithm>
#include <utility>

#include <pgflume/detail/oids.hpp>

#include "base/ascii.hpp"
#include "types/codec/float_parameters.hpp"

namespace pgflume::detail {
namespace {

// As when `$1 is null` or `$1 + $2` needs a type. Any other error would hit the statement too.
bool may_be_for_lack_of_types(const diagnostic& failure) noexcept {
  return failure.sqlstate.starts_with("42") || failure.sqlstate.starts_with("22") ||
         failure.sqlstate.starts_with("0A");
}

bool have_same_types(const column_list* left, const column_list* right) noexcept {
  return left != nullptr && right != nullptr &&
         std::equal(left->begin(), left->end(), right->begin(), right->end(),
                    [](const column& a, const column& b) { return a.type_oid() == b.type_oid(); });
}

// The cast is never implicit: it takes an assignment, or is written out.
bool may_cast(std::string_view sql) noexcept {
  const auto has = [sql](std::string_view word) {
    return std::search(sql.begin(), sql.end(), word.begin(), word.end(),
                       [](char a, char b) { return ascii::lower(a) == b; }) != sql.end();
  };
  return has("insert") || has("update") || has("::") || has("cast");
}

bool has_float_that_a_cast_rounds(const query_state& statement) {
  return !numeric_probe::floats_of(statement, codecs::which_floats::those_a_cast_rounds).empty();
}

}  // namespace

std::vector<std::size_t> numeric_probe::floats_of(const query_state& statement,
                                                  codecs::which_floats which) {
  if (statement.prepared) return {};
  std::vector<std::size_t> floats = codecs::find_floats(statement.parameters, which);
  if (!floats.empty() && !may_cast(statement.sql)) floats.clear();
  return floats;
}

bool numeric_probe::is_needed(const session::request& wanted) {
  switch (wanted.goal) {
    case purpose::read_rows:
    case purpose::read_field:
    case purpose::execute:
      return has_float_that_a_cast_rounds(wanted.query);
    case purpose::several:
      return std::ranges::any_of(wanted.query.preceding, has_float_that_a_cast_rounds);
    case purpose::pipeline:  // The first set shows the types, and any later one may have more
                             // digits.
      return !floats_of(wanted.query, codecs::which_floats::all).empty();
    default:
      return false;
  }
}

numeric_probe::numeric_probe(const session::request& held, statement_runner& runner)
    : goal_(held.goal),
      query_(held.query),
      typed_formats_(held.typed_formats),
      runner_(runner),
      is_settled_(query_.preceding.size()) {}

query_state& numeric_probe::subject() noexcept {
  return goal_ == purpose::several ? query_.preceding[subject_] : query_;
}

void numeric_probe::start(session::machine& protocol, std::span<const std::string> closing) {
  const bool is_shared = goal_ == purpose::pipeline || goal_ == purpose::several;
  for (; goal_ == purpose::several; ++subject_) {
    if (subject_ == query_.preceding.size()) return run_held(protocol);
    if (!is_settled_[subject_] && has_float_that_a_cast_rounds(subject())) break;
  }
  floats_ = floats_of(
      subject(), is_shared ? codecs::which_floats::all : codecs::which_floats::those_a_cast_rounds);
  stage_ = stage::inferring;
  query_state untyped;
  untyped.sql = subject().sql;
  untyped.parameters.types = subject().parameters.types;
  for (const std::size_t at : floats_) untyped.parameters.types[at] = 0;
  protocol.start({.goal = purpose::describe,
                  .query = untyped,
                  .closing = closing,
                  .spares_transaction = protocol.in_transaction()});
}

void numeric_probe::take_rows(batch_view rows) {
  if (inferred_) inferred_->take_rows(rows);
}

bool numeric_probe::resume(session::machine& protocol) {
  if (has_ended()) return false;
  const session::verdict& outcome = protocol.outcome();
  if (outcome.stop != session::stop_reason::none) {
    protocol.give_up();
    return false;
  }
  if (stage_ == stage::inferring) return after_inferring(protocol);
  if (outcome.server_failure) return false;
  if (stage_ == stage::looking_up) {
    after_looking_up(protocol);
    return true;
  }
  // In `select price * $1`, the float decides the result's type, and so it stays one.
  if (!have_same_types(inferred_columns_.get(), protocol.columns().get())) floats_.clear();
  after_subject(protocol);
  return true;
}

bool numeric_probe::after_inferring(session::machine& protocol) {
  if (const auto& failure = protocol.outcome().server_failure) {
    if (!may_be_for_lack_of_types(*failure)) return false;
    floats_.clear();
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
  inferred_columns_ = protocol.columns();
  const std::vector<oid>& chosen = protocol.parameter_types();
  std::vector<oid> types(subject().parameters.types.size());
  for (const std::size_t at : floats_) types[at] = at < chosen.size() ? chosen[at] : 0;
  stage_ = stage::looking_up;
  if (!inferred_.emplace(types).start(protocol)) after_looking_up(protocol);
  return true;
}

void numeric_probe::after_looking_up(session::machine& protocol) {
  const std::vector<fixed_type> bases = inferred_ ? inferred_->bases() : std::vector<fixed_type>{};
  std::erase_if(floats_, [&](std::size_t at) {
    const bool is_array = oids::element_of(subject().parameters.types[at]) != 0;
    return !inferred_ ||
           bases[at].type != (is_array ? oids::array_of(oids::numeric) : oids::numeric);
  });
  if (floats_.empty() || goal_ == purpose::execute || !inferred_columns_ ||
      (goal_ == purpose::pipeline && !query_.wants_rows)) {
    return after_subject(protocol);
  }
  stage_ = stage::comparing;
  query_state alone;
  alone.sql = subject().sql;
  alone.parameters.types = subject().parameters.types;
  protocol.start({purpose::describe, alone});
}

void numeric_probe::after_subject(session::machine& protocol) {
  if (goal_ != purpose::several) return run_held(protocol);
  const std::vector<oid> types = subject().parameters.types;
  for (std::size_t at = subject_; at < query_.preceding.size(); ++at) {
    query_state& each = query_.preceding[at];
    if (each.prepared || each.sql != subject().sql || each.parameters.types != types) continue;
    codecs::send_as_numeric(each.parameters, floats_);
    is_settled_[at] = true;
  }
  start(protocol, {});
}

void numeric_probe::run_held(session::machine& protocol) {
  stage_ = stage::ended;
  if (goal_ == purpose::pipeline) {
    query_.parameters = {};
  } else if (goal_ != purpose::several) {
    codecs::send_as_numeric(query_.parameters, floats_);
  }
  runner_.start(protocol, {goal_, query_, typed_formats_});
  query_ = {};  // Its parameters may be large.
  for (parameter_list& set : waiting_sets_) add_execution(protocol, set);
  waiting_sets_.clear();
  if (has_data_ended_) protocol.end_data();
}

void numeric_probe::add_execution(session::machine& protocol, parameter_list& parameters) {
  if (!has_ended()) {
    protocol.check_encoding(parameters);
    session::refuse_named_composites(parameters);
    waiting_sets_.push_back(parameters);
    return;
  }
  codecs::send_as_numeric(parameters, floats_);
  protocol.add_execution(parameters);
}

void numeric_probe::end_data(session::machine& protocol) {
  has_data_ended_ = true;
  if (has_ended()) protocol.end_data();
}

}  // namespace pgflume::detail
