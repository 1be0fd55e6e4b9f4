#include "export/table_snapshot.hpp"

#include <set>
#include <tuple>
#include <utility>

#include <pgflume/identifier.hpp>
#include <pgflume/table_export.hpp>

#include "base/remedy_text.hpp"
#include "catalog/locked_tables.hpp"
#include "catalog/result_types.hpp"
#include "catalog/session_settings.hpp"
#include "catalog/table_members.hpp"
#include "client/together.hpp"
#include "session/sql_shape.hpp"

namespace pgflume::exporter {
namespace {

auto what_it_selects(const table_selection& each) {
  return std::tuple{each.name,       each.columns, each.where,
                    each.parameters, each.sql,     each.without_children};
}

std::vector<table_selection> whole_tables(const std::vector<std::string>& names) {
  std::vector<table_selection> whole;
  whole.reserve(names.size());
  for (const std::string& name : names) whole.push_back({name});
  return whole;
}

const char* lock_limit_sql(lock_patience patience) {
  return patience == lock_patience::joining_worker   ? "set local lock_timeout = '10ms'"
         : patience == lock_patience::joining_export ? "set local lock_timeout = '2s'"
                                                     : "set local lock_timeout = '30s'";
}

}  // namespace

void check_queries(const std::vector<table_selection>& tables) {
  for (const table_selection& each : tables) {
    if (each.sql.empty()) continue;
    if (session::is_subquery(each.sql) && session::size_of_writing_with(each.sql) == 0) continue;
    throw usage_error{"only a SELECT, VALUES or TABLE that writes nothing can be read by " +
                      remedy_text("split_by") + " or as a table"};
  }
}

void begin_reading(connection& db, const exact_settings& settings,
                   std::optional<transaction>& begun, isolation_level isolation) {
  client::begin_with(db, {isolation}, {query{may_stand_idle_sql}}, begun);
  if (!settings.applying_sql.empty()) db.execute_script(settings.applying_sql);
}

bool try_import_snapshot(connection& db, const std::string& snapshot) {
  if (snapshot.empty() ||
      snapshot.find_first_not_of("0123456789ABCDEFabcdef-") != std::string::npos) {
    throw usage_error{
        "a snapshot's identifier is made of hexadecimal digits and dashes, as in "
        "00000003-0000001B-1"};
  }
  try {
    db.execute("set transaction snapshot " + quote_literal(snapshot));
  } catch (const server_error& cause) {
    // The last is for a transaction that has ended, and has left its snapshot's file behind.
    const std::string_view code = cause.sqlstate();
    if (code != "22023" && code != "42704" && code != "55000") throw;
    return false;
  }
  return true;
}

void import_snapshot(connection& db, const std::string& snapshot) {
  if (try_import_snapshot(db, snapshot)) return;
  throw usage_error{"this server has no snapshot " + snapshot +
                    ": the transaction that exported it must stay open"};
}

void limit_lock_waits(connection& db, lock_patience patience) {
  db.execute(lock_limit_sql(patience));
}

void explain_lock_timeout(const server_error& cause, const std::string& awaited) {
  if (cause.sqlstate() != "55P03") return;
  throw error{"cannot lock " + awaited +
              ": another session holds or awaits an exclusive lock, as for ALTER TABLE, and may "
              "itself be waiting for the snapshot's holder. Cancel that session's statement, or "
              "start again with a new snapshot"};
}

table_snapshot::table_snapshot(connection& db, const std::vector<table_selection>& tables,
                               const table_export_options& options, jobs::lock_watch& locks,
                               const first_look& look, bool needs_exact_text)
    : db_(db), on_begin_(options.on_begin) {
  const std::string& given = options.each.snapshot;
  check_queries(tables);
  find_tables(tables, locks, needs_exact_text);
  // What LOCK refuses is locked only after the snapshot, so a new one may have to be taken.
  for (int spare_attempts = given.empty() ? 2 : 0;; --spare_attempts) {
    const std::string change = lock_and_look(given, look);
    if (change.empty()) return;
    if (spare_attempts == 0) throw error{change};
    transaction_.reset();
  }
}

// Not in the export's transaction, whose first query takes its snapshot.
void table_snapshot::find_tables(const std::vector<table_selection>& tables,
                                 jobs::lock_watch& locks, bool needs_exact_text) {
  const bool sets_up_first = needs_exact_text && !has_exact_encoding(db_);
  if (sets_up_first) settings_.find(db_, catalog::read_settings(db_));
  std::optional<transaction> looking_up;
  if (settings_.changes_encoding || on_begin_) begin_reading(db_, settings_, looking_up);
  if (on_begin_) on_begin_(db_);

  types::session_settings defaults;
  std::vector<query> asked{settings_.ask_about_timeouts(), locks.introduction(),
                           catalog::ask_settings(db_, defaults)};
  std::vector<table_selection> named = tables;
  for (table_selection& each : named) {
    if (!each.sql.empty()) continue;
    asked.push_back(
        client::on_result(catalog::ask_table_name(each.name),
                          [&each](const result& found) { each.name = found[0][0].bytes(); }));
  }
  client::fetch_together(db_, std::move(asked));
  if (needs_exact_text && !sets_up_first) settings_.find(db_, defaults);

  std::set<decltype(what_it_selects({}))> seen;
  for (table_selection& each : named) {
    if (each.name.empty() && !each.sql.empty()) each.name = "query";
    if (seen.insert(what_it_selects(each)).second) tables_.push_back({std::move(each)});
  }
}

// In the usual case, it leaves the BEGIN to go with the first LOCK.
void table_snapshot::begin(const std::string& given, std::vector<query>& unsent) {
  if (given.empty() && !on_begin_ && settings_.applying_sql.empty() && !tables_.empty() &&
      tables_.front().selection.sql.empty()) {
    unsent.emplace_back(may_stand_idle_sql);
    return;
  }
  begin_reading(db_, settings_, transaction_);
  if (!given.empty()) {
    import_snapshot(db_, given);
    unsent.emplace_back(lock_limit_sql(lock_patience::joining_export));
  }
  if (on_begin_) on_begin_(db_);
}

// LOCK refuses materialized views, foreign tables, and those who may read only some columns.
bool table_snapshot::lock_without_waiting(const std::string& name, std::vector<query>& unsent) {
  unsent.emplace_back("savepoint pgflume_lock");
  unsent.emplace_back("lock table " + name + " in access share mode");
  unsent.emplace_back("release pgflume_lock");
  bool is_locked = true;
  const auto send = [&] {
    try {
      client::fetch_together(db_, std::exchange(unsent, {}));
    } catch (const server_error& cause) {
      if (cause.sqlstate() != "42501" && cause.sqlstate() != "42809") throw;
      db_.execute_script("rollback to pgflume_lock; release pgflume_lock");
      is_locked = false;
    }
  };
  if (transaction_) {
    send();
  } else {
    client::begin_in(
        db_, {isolation_level::repeatable_read},
        [&](const query& opening) {
          unsent.insert(unsent.begin(), opening);
          send();
        },
        transaction_);
  }
  return is_locked;
}

// Says which table has changed since the snapshot, if any has.
std::string table_snapshot::lock_and_look(const std::string& given, const first_look& look) {
  std::vector<query> unsent;
  begin(given, unsent);
  std::string change;
  std::size_t awaited = 0;
  try {
    for (; awaited < tables_.size(); ++awaited) {
      found_table& each = tables_[awaited];
      each.is_locked_whole =
          each.selection.sql.empty() && lock_without_waiting(each.selection.name, unsent);
    }
    awaited = 0;
    for (const found_table& each : tables_) {
      if (!each.selection.where.empty()) unsent.push_back(condition_check(each.selection));
      unsent.push_back(
          client::on_result(locking_query(each.selection), [&](const result&) { ++awaited; }));
    }
    if (!given.empty()) unsent.emplace_back(lock_limit_sql(lock_patience::reading));
    unsent.push_back(catalog::ask_for_changed_table(change, catalog::late_partitions::ignored));
    if (look) {
      look(tables_, std::move(unsent));
    } else {
      client::fetch_together(db_, std::move(unsent));
    }
  } catch (const server_error& cause) {
    catalog::explain_several_statements(cause);
    if (!given.empty() && awaited < tables_.size()) {
      const table_selection& blocked = tables_[awaited].selection;
      explain_lock_timeout(cause, blocked.sql.empty() ? blocked.name : "a table of the query");
    }
    throw;
  }
  return change;
}

std::string table_snapshot::export_id() const {
  return db_.fetch_value<std::string>("select pg_catalog.pg_export_snapshot()");
}

}  // namespace pgflume::exporter

namespace pgflume {

query select_all(connection& db, std::string_view table) {
  return "select * from " + db.fetch_value<std::string>(catalog::ask_table_name(table));
}

snapshot_holder::snapshot_holder(connection& db, const std::vector<std::string>& tables,
                                 job_monitor* monitor, const connector& watch_locks)
    : snapshot_holder(db, exporter::whole_tables(tables),
                      {.each = {.monitor = monitor, .watch_locks = watch_locks}}) {}

snapshot_holder::snapshot_holder(connection& db, const std::vector<table_selection>& tables,
                                 const table_export_options& options) {
  const detail::job_handle job{options.each.monitor};
  const detail::job_state::cancel_scope cancellable{*job, db};
  job->check();
  jobs::lock_watch locks{options.each.watch_locks, *job};
  held_ = std::make_unique<exporter::table_snapshot>(db, tables, options, locks);
  id_ = held_->export_id();
}

snapshot_holder::~snapshot_holder() = default;

void snapshot_holder::release() { held_->held().commit(); }

}  // namespace pgflume
