// A load's connection to its target, and the transaction on it.
#include "load/target_session.hpp"

#include <utility>

#include <pgflume/types.hpp>

#include "client/engine.hpp"
#include "client/together.hpp"
#include "io/transport.hpp"
#include "jobs/client_settings.hpp"

namespace pgflume::load {
namespace {

constexpr const char* set_locally_sql = "select pg_catalog.set_config($1, $2, true)";
// A reset comes first, so that a default does not come to pass for the user's choice.
constexpr const char* put_back_sql =
    "select pg_catalog.set_config($1, $2, true) where pg_catalog.set_config($1, null, true) <> $2";
constexpr const char* present_values_sql =
    "select name, pg_catalog.current_setting(name) "
    "from pg_catalog.unnest($1::pg_catalog.text[]) as name";

}  // namespace

bool should_load_as_utf8(connection& db) {
  return db.reported_setting("client_encoding") != "UTF8" &&
         db.reported_setting("server_encoding") != "SQL_ASCII" &&
         !jobs::is_set_by_user(db, "client_encoding");
}

// A savepoint only hides another of its name, so the caller's are safe.
target_session::target_session(connection& callers)
    : db_(callers),
      is_nested_(db_.state() == connection_state::in_transaction ||
                 db_.state() == connection_state::failed_transaction),
      has_savepoint_(is_nested_) {
  if (has_savepoint_) db_.execute("savepoint pgflume_load");
}

// Hanging up undoes the work too, and a stalled link cannot delay it as it would a rollback.
target_session::~target_session() {
  if (own_) own_->close();
  rollback();
}

// The server is idle while a slow source or another connection is waited for. The estimates for
// the catalog's trees and for an upsert's chunks would set off JIT.
void target_session::begin(isolation_level isolation) {
  std::vector<std::string> names = inherited_timeouts;
  names.insert(names.end(), {"idle_in_transaction_session_timeout", "jit"});
  if (switches_to_utf8) names.emplace_back("client_encoding");
  if (is_nested_) {
    std::erase(names, "transaction_timeout");  // That limit is of the caller's transaction.
    const std::vector<query> more = restoring(names);
    after_load_.insert(after_load_.begin(), more.begin(), more.end());
  } else {
    rollback();
    to_begin_ = isolation;
  }
  io::widen_send_buffer(detail::access::state(db_)->socket());
  for (const std::string& name : names)
    defer(name == "client_encoding" ? use_utf8_locally : "set local " + name + " = 0");
  // A statement is encoded as the session was when its round trip began.
  if (switches_to_utf8) run();
}

void target_session::commit() {
  if (!is_nested_) {
    run();
    open_.value().commit();
    return open_.reset();
  }
  restore_settings();
  after_load_.emplace_back("release pgflume_load");
  run(std::move(after_load_));
  has_savepoint_ = false;
}

void target_session::rollback() noexcept {
  deferred_.clear();
  after_table_.clear();
  to_begin_.reset();
  open_.reset();
  if (!std::exchange(has_savepoint_, false) || !db_.is_open()) return;
  try {
    query undoing{"rollback to pgflume_load; release pgflume_load"};
    // A stalled link must not hold up a destructor for ever.
    detail::access::state(undoing).timeout = detail::access::state(db_)->cancel_timeout();
    db_.execute_script(undoing);
  } catch (...) {
    db_.close();  // The caller must never commit a part of a load.
  }
}

std::vector<result> target_session::run(std::vector<query> statements) {
  const std::ptrdiff_t unasked = std::ssize(deferred_);
  statements.insert(statements.begin(), deferred_.begin(), deferred_.end());
  deferred_.clear();
  std::vector<result> results;
  if (const std::optional<isolation_level> isolation = std::exchange(to_begin_, std::nullopt)) {
    results = client::begin_with(db_, {*isolation}, std::move(statements), open_);
  } else if (!statements.empty()) {
    results = client::fetch_together(db_, std::move(statements));
  }
  results.erase(results.begin(), results.begin() + unasked);
  return results;
}

bool target_session::attempt(std::vector<query> statements, const char* patience) {
  if (after_attempt_.empty()) after_attempt_ = restoring({"lock_timeout"});
  statements.insert(statements.begin(), {query{"savepoint pgflume_attempt"},
                                         query{set_locally_sql, "lock_timeout", patience}});
  statements.insert(statements.end(), {after_attempt_.at(0), query{"release pgflume_attempt"}});
  try {
    run(std::move(statements));
    return true;
  } catch (const server_error& cause) {
    if (cause.sqlstate() == "57014" || !db_.is_open()) throw;
  }
  db_.execute_script("rollback to pgflume_attempt; release pgflume_attempt");
  return false;
}

std::vector<query> target_session::restoring(const std::vector<std::string>& names) {
  std::vector<query> statements;
  for (const result found = run({query{present_values_sql, names}})[0]; const row_view row : found)
    statements.emplace_back(put_back_sql, row[0].as<std::string>(), row[1].as<std::string>());
  return statements;
}

void target_session::set(const setting_values& settings) {
  if (settings.empty()) return;
  std::vector<std::string> names;
  for (const auto& each : settings) names.push_back(each.first);
  const std::vector<query> more = restoring(names);
  after_table_.insert(after_table_.begin(), more.begin(), more.end());
  for (const auto& [name, value] : settings) defer({set_locally_sql, name, value});
}

void target_session::restore_settings() {
  for (query& each : std::exchange(after_table_, {})) defer(std::move(each));
}

}  // namespace pgflume::load
