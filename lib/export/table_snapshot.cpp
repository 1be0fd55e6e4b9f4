#include "export/table_snapshot.hpp"

#include <algorithm>
#include <utility>

#include <pgflume/identifier.hpp>
#include <pgflume/table_export.hpp>

#include "export/catalog.hpp"
#include "export/snapshot_checks.hpp"
#include "jobs/lock_watch.hpp"

namespace pgflume::transfer {
namespace {

bool select_the_same(const table_selection& one, const table_selection& other) {
  return one.name == other.name && one.columns == other.columns && one.where == other.where &&
         one.parameters == other.parameters;
}

query with_parameters(const std::string& sql, const table_selection& selection) {
  query bound{sql};
  for (const std::string& value : selection.parameters) bound.bind(value);
  return bound;
}

std::string where_clause(const table_selection& selection, const std::string& condition) {
  std::string clause = condition.empty() ? "" : " where " + condition;
  if (selection.where.empty()) return clause;
  // The line break ends a trailing comment.
  return clause + (condition.empty() ? " where (" : " and (") + selection.where + "\n)";
}

// `a) or (b` would escape its parentheses, and so come once for each range. Bare, it cannot parse.
void check_is_one_condition(connection& db, const table_selection& selection) {
  if (selection.where.empty()) return;
  describe_result(db, with_parameters("select from " + selection.name + " where " + selection.where,
                                      selection));
}

// LOCK refuses materialized views, foreign tables, and those who may read only some columns.
bool lock_without_waiting(connection& db, transaction& within, const std::string& name) {
  savepoint attempt{within};
  try {
    db.execute("lock table " + name + " in access share mode");
  } catch (const server_error& cause) {
    if (cause.sqlstate() != "42501" && cause.sqlstate() != "42809") throw;
    return false;
  }
  attempt.release();
  return true;
}

}  // namespace

query select_from(const std::string& source, const table_selection& selection,
                  const std::string& condition) {
  std::string list;
  for (const std::string& name : selection.columns) {
    list.append(list.empty() ? "" : ", ").append(quote_identifier(name));
  }
  return with_parameters("select " + (list.empty() ? "*" : list) + " from " + source +
                             where_clause(selection, condition),
                         selection);
}

query locking_query(const table_selection& selection) {
  // No columns, since a holder may be allowed only some.
  return with_parameters("select from " + selection.name + where_clause(selection, {}) + " limit 0",
                         selection);
}

transaction begin_reading(connection& db, const exact_settings& settings,
                          isolation_level isolation) {
  transaction begun{db, {isolation}};
  db.execute_script(settings.applying_sql + "set local idle_in_transaction_session_timeout = 0");
  return begun;
}

void limit_lock_waits(connection& db, lock_patience patience) {
  db.execute(patience == lock_patience::joining_worker   ? "set local lock_timeout = '10ms'"
             : patience == lock_patience::joining_export ? "set local lock_timeout = '2s'"
                                                         : "set local lock_timeout = '30s'");
}

void explain_lock_timeout(const server_error& cause, const std::string& awaited) {
  if (cause.sqlstate() != "55P03") return;
  throw error{"cannot lock " + awaited +
              ": another session holds or awaits an exclusive lock, as for ALTER TABLE, and may "
              "itself be waiting for the snapshot's holder. Cancel that session's statement, or "
              "start again with a new snapshot"};
}

table_snapshot::table_snapshot(connection& db, const std::vector<table_selection>& tables,
                               const std::string& given, exact_settings settings)
    : db_(db), settings_(std::move(settings)) {
  find_tables(tables);
  // What LOCK refuses is locked only after the snapshot, so a new one may have to be taken.
  for (int spare_attempts = given.empty() ? 2 : 0;; --spare_attempts) {
    lock_and_look(given);
    const std::optional<std::string> change = find_changed_table(db, late_partitions::ignored);
    if (!change) return;
    if (spare_attempts == 0) throw error{*change};
    transaction_.reset();
  }
}

// Not in the export's transaction, whose first query takes its snapshot.
void table_snapshot::find_tables(const std::vector<table_selection>& tables) {
  std::optional<transaction> in_its_encoding;
  if (settings_.changes_encoding) in_its_encoding.emplace(begin_reading(db_, settings_));
  for (const table_selection& each : tables) {
    found_table found{each};
    found.selection.name = identify_table(db_, each.name);
    const auto is_same = [&](const found_table& earlier) {
      return select_the_same(earlier.selection, found.selection);
    };
    if (std::none_of(tables_.begin(), tables_.end(), is_same)) tables_.push_back(std::move(found));
  }
}

void table_snapshot::lock_and_look(const std::string& given) {
  transaction_.emplace(begin_reading(db_, settings_));
  if (!given.empty()) {
    import_snapshot(db_, given);
    limit_lock_waits(db_, lock_patience::joining_export);
  }
  const std::string* awaited = nullptr;
  try {
    for (found_table& each : tables_) {
      awaited = &each.selection.name;
      each.is_locked_whole = lock_without_waiting(db_, *transaction_, each.selection.name);
    }
    for (const found_table& each : tables_) {
      awaited = &each.selection.name;
      check_is_one_condition(db_, each.selection);
      db_.execute(locking_query(each.selection));
    }
  } catch (const server_error& cause) {
    if (!given.empty()) explain_lock_timeout(cause, *awaited);
    throw;
  }
  if (!given.empty()) limit_lock_waits(db_, lock_patience::reading);
}

std::string table_snapshot::export_id() const {
  return db_.fetch_value<std::string>("select pg_catalog.pg_export_snapshot()");
}

}  // namespace pgflume::transfer

namespace pgflume {

snapshot_holder::snapshot_holder(connection& db, const std::vector<std::string>& tables,
                                 job_monitor* monitor, const connector& watch_locks) {
  std::vector<table_selection> whole;
  whole.reserve(tables.size());
  for (const std::string& name : tables) whole.push_back({name});
  const detail::job_handle job{monitor};
  const detail::job_state::enrolment enrolled{*job, db};
  job->check();
  const transfer::lock_watch locks{watch_locks, *job, db};
  held_ = std::make_unique<transfer::table_snapshot>(db, whole, "");
  id_ = held_->export_id();
}

snapshot_holder::~snapshot_holder() = default;

void snapshot_holder::release() { held_->commit(); }

}  // namespace pgflume
