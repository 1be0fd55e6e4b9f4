#include "client/statement_runner.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "client/prepared_state.hpp"

namespace pgflume::detail {
namespace {

using session::cache_use;

// Its result has changed, it is gone, or its parameters' old types are gone or no longer suit.
bool may_be_stale(const diagnostic& failure) noexcept {
  return std::ranges::any_of(std::array{"0A", "26", "42", "22", "XX"},
                             [&](const char* kind) { return failure.sqlstate.starts_with(kind); });
}

bool is_user_type(const column& each) noexcept { return each.type_oid() >= oids::first_user_oid; }

bool have_formats(const column_list& columns, std::span<const wire_format> formats) noexcept {
  if (formats.size() > 1) return std::ranges::equal(columns, formats, {}, &column::format);
  const wire_format only = formats.empty() ? wire_format::text : formats.front();
  return std::ranges::all_of(columns, [only](const column& each) { return each.format() == only; });
}

// This is all that the machine reads of a statement that runs alone, and half the cost of a copy.
void keep_statement(const query_state& given, query_state& kept) {
  kept.sql = given.sql;
  kept.prepared = given.prepared;
  kept.parameters.assign(given.parameters);
  if (kept.result_formats != given.result_formats) kept.result_formats = given.result_formats;
  if (kept.cursor.rows != 0 || given.cursor.rows != 0) kept.cursor = given.cursor;
}

// Text for a column that no member reads.
void place_formats(const row_formats& by_name, const column_list& columns,
                   std::vector<wire_format>& placed) {
  placed.clear();
  for (const column& each : columns) {
    const auto member = static_cast<std::size_t>(std::ranges::find(by_name.names, each.name()) -
                                                 by_name.names.begin());
    placed.push_back(member < by_name.each.size() ? by_name.each[member] : wire_format::text);
  }
}

}  // namespace

void statement_runner::start(session::machine& protocol, const session::request& wanted) {
  stage_ = stage::idle;
  const query_state& query = wanted.query;
  formats_ = wanted.typed_formats;
  if (!query.result_formats.empty()) formats_.names = {};
  const bool runs_alone = (wanted.goal == purpose::read_rows || wanted.goal == purpose::execute ||
                           wanted.goal == purpose::read_field) &&
                          query.preceding.empty() && query.following.empty() &&
                          !query.cursor.columns;
  cache_.note_transactions(protocol.transactions_ended());
  is_for_cache_ = runs_alone && cache_.takes(query);
  entry_ = is_for_cache_ ? cache_.find(query, protocol.reported()) : nullptr;
  if (entry_ == nullptr && cache_.forget_if_outdated_by(wanted, protocol.in_transaction())) {
    is_for_cache_ = false;
  }
  if (is_for_cache_ || (runs_alone && (formats_.needs_user_types || !formats_.names.empty() ||
                                       !query.parameters.named.empty()))) {
    goal_ = wanted.goal;
    row_use_ = wanted.use;
    keep_statement(query, query_);
    sql_hash_ = formats_.needs_user_types ? std::hash<std::string>{}(query.sql) : 0;
    return begin(protocol, wanted.closing);
  }
  session::request direct = wanted;
  if (!formats_.names.empty() && query.prepared && query.prepared->columns) {
    place_formats(formats_, *query.prepared->columns, formats_by_position_);
    direct.typed_formats = {formats_by_position_};
  }
  launch(protocol, std::move(direct), stage::idle);
}

void statement_runner::begin(session::machine& protocol, closing names) {
  if (formats_.names.empty() && !formats_.needs_user_types && query_.parameters.named.empty()) {
    return run(protocol, names);
  }
  const column_list* columns = query_.prepared ? query_.prepared->columns.get() : nullptr;
  if (entry_ != nullptr && !entry_->name.empty()) columns = entry_->columns.get();
  const bool needs_columns =
      !formats_.names.empty() || (formats_.needs_user_types && plain_slot() != sql_hash_);
  parameter_types_.clear();
  if (query_.parameters.named.empty() && (columns != nullptr || !needs_columns)) {
    return look_up(protocol, columns, names);
  }
  launch(protocol,
         {purpose::describe,
          query_,
          {},
          query_.prepared ? query_.prepared->name : std::string_view{},
          names},
         stage::describing);
}

void statement_runner::look_up(session::machine& protocol, const column_list* columns,
                               closing names) {
  formats_by_position_.clear();
  std::vector<oid> wanted;
  if (columns != nullptr) {
    if (!formats_.names.empty()) place_formats(formats_, *columns, formats_by_position_);
    for (const column& each : *columns) {
      if (formats_.needs_user_types && is_user_type(each)) wanted.push_back(each.type_oid());
    }
  }
  for (const named_composite& each : query_.parameters.named) {
    if (each.position < parameter_types_.size()) wanted.push_back(parameter_types_[each.position]);
  }
  const std::optional<query> lookup = types_.query_for(std::move(wanted));
  if (!lookup) return run(protocol, names);
  launch(protocol, {.goal = purpose::read_rows, .query = access::state(*lookup), .closing = names},
         stage::looking_up);
}

void statement_runner::run(session::machine& protocol, closing names) {
  for (const named_composite& each : query_.parameters.named) {
    if (each.position < parameter_types_.size())
      types_.check_names(each, parameter_types_[each.position]);
  }
  session::request wanted{goal_, query_, formats_, {}, names};
  wanted.use = row_use_;
  if (!formats_.names.empty()) wanted.typed_formats = {formats_by_position_};
  if (formats_.needs_user_types) wanted.user_types = types_.known();
  if (query_.prepared) wanted.statement = query_.prepared->name;

  const bool is_new = is_for_cache_ && entry_ == nullptr;
  if (is_new) entry_ = &cache_.add(query_.sql);
  if (entry_ != nullptr && !entry_->name.empty()) {
    wanted.statement = entry_->name;
    wanted.cached = is_new ? cache_use::parses : cache_use::reuses;
    wanted.spares_transaction = !is_new && protocol.in_transaction();
    if (!is_new && !wanted.user_types && entry_->columns &&
        have_formats(*entry_->columns, session::formats_to_bind(wanted))) {
      wanted.known_columns = entry_->columns;
    }
  }
  use_ = wanted.cached;
  is_spared_ = wanted.spares_transaction;
  try {
    launch(protocol, std::move(wanted), stage::running);
  } catch (...) {
    if (is_new) cache_.remove(*entry_);
    throw;
  }
}

void statement_runner::launch(session::machine& protocol, session::request&& wanted, stage next) {
  const bool closes = !cache_.dropped.empty() && wanted.goal != purpose::await_notification;
  if (closes) {
    cache_.dropped.insert(cache_.dropped.end(), wanted.closing.begin(), wanted.closing.end());
    wanted.closing = cache_.dropped;
  }
  protocol.start(wanted);
  if (closes) cache_.dropped.clear();
  stage_ = next;
}

void statement_runner::take_rows(batch_view rows) {
  if (stage_ == stage::looking_up) types_.take_rows(rows);
}

bool statement_runner::resume(session::machine& protocol) {
  const stage ended = std::exchange(stage_, stage::idle);
  if (ended == stage::idle) return false;
  try {
    if (ended == stage::running) {
      if (after_running(protocol)) return true;
    } else if (protocol.outcome().stop != session::stop_reason::none) {
      protocol.give_up();
    } else if (!protocol.outcome().server_failure) {
      continue_after(ended, protocol);
      return true;
    }
  } catch (const error&) {  // Nothing of the caller's was sent, so the connection is ready.
    protocol.fail(std::current_exception());
  }
  if (!query_.parameters.large.empty()) query_.parameters.clear();
  query_.prepared.reset();
  return false;
}

void statement_runner::continue_after(stage ended, session::machine& protocol) {
  if (ended == stage::recovering) return begin(protocol, {});
  if (ended == stage::looking_up) {
    types_.finish();
    return run(protocol, {});
  }
  parameter_types_ = protocol.parameter_types();
  const std::shared_ptr<const column_list> columns = protocol.columns();
  look_up(protocol, columns.get(), {});
}

bool statement_runner::after_running(session::machine& protocol) {
  const session::verdict& outcome = protocol.outcome();
  if (formats_.needs_user_types && protocol.columns()) {
    plain_slot() = std::ranges::none_of(*protocol.columns(), is_user_type) ? sql_hash_ : 0;
  }
  if (use_ == cache_use::none) return false;
  // Before its Bind, a statement may have been described in other formats than it was to have.
  if (outcome.has_bound && protocol.columns()) entry_->columns = protocol.columns();
  if (use_ == cache_use::parses) {
    outcome.has_described_parameters
        ? cache_.confirm(*entry_, query_.parameters.types, protocol.parameter_types())
        : cache_.remove(*entry_);
    return false;
  }
  if (outcome.has_bound || !outcome.server_failure || !may_be_stale(*outcome.server_failure)) {
    return false;
  }
  cache_.remove(*std::exchange(entry_, nullptr));
  if (outcome.stop != session::stop_reason::none) return false;
  // The statement has not run. If it fails again when it is parsed anew, that error stands.
  if (is_spared_) {
    query_state undo;
    undo.sql = session::undo_spared_sql;
    launch(protocol, {purpose::script, undo}, stage::recovering);
  } else {
    begin(protocol, {});
  }
  return true;
}

}  // namespace pgflume::detail
