// Begins the transactions of an export, and locks its tables under one snapshot.
#include "export/table_snapshot.hpp"

#include <set>
#include <tuple>
#include <utility>

#include "catalog/locked_tables.hpp"
#include "catalog/result_types.hpp"
#include "catalog/session_settings.hpp"
#include "client/together.hpp"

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

// LOCK reaches the members of today, and the tree has those of the snapshot.
void check_members(const table_selection& table, const catalog::table_tree& tree,
                   bool is_locked_whole) {
  if (!table.sql.empty()) return;
  for (const catalog::table_member& each : tree.members) {
    if (each.pages && (each.is_locked || !is_locked_whole)) continue;
    throw error{'"' + each.name + "\" was dropped or detached from " + table.name +
                " after the snapshot was taken"};
  }
  if (tree.members.empty()) throw error{table.name + " was created after the snapshot was taken"};
}

}  // namespace

void begin_reading(connection& db, const exact_settings& settings,
                   std::optional<transaction>& begun, std::string_view snapshot,
                   isolation_level isolation) try {
  if (snapshot.find_first_not_of("0123456789ABCDEFabcdef-") != std::string::npos) {
    throw usage_error{
        "a snapshot's identifier is made of hexadecimal digits and dashes, as in "
        "00000003-0000001B-1"};
  }
  const auto send = [&](const query& begin) {
    db.execute_script(begin.sql() + ';' + may_stand_idle_sql + ';' + settings.applying_sql);
  };
  client::begin_in(db, {.isolation = isolation, .snapshot = snapshot}, send, begun);
} catch (const server_error& cause) {
  // The last is for a transaction that has ended, and has left its snapshot's file behind.
  const std::string_view code = cause.sqlstate();
  if (snapshot.empty() || (code != "22023" && code != "42704" && code != "55000")) throw;
  throw usage_error{"this server has no snapshot " + std::string{snapshot} +
                    ": the transaction that exported it must stay open"};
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
                               use wanted)
    : db_(db), use_(wanted) {
  for (const table_selection& each : tables) check_query(each);
  find_tables(tables, options, locks);
  // What LOCK refuses is locked only after the snapshot, so a new one may have to be taken.
  for (int spare_attempts = options.each.snapshot.empty() ? 2 : 0;; --spare_attempts) {
    const std::string change = lock_and_look(options);
    if (change.empty()) return;
    if (spare_attempts == 0) throw error{change};
    transaction_.reset();
  }
}

// Not in the export's transaction, whose first query takes its snapshot.
void table_snapshot::find_tables(const std::vector<table_selection>& tables,
                                 const table_export_options& options, jobs::lock_watch& locks) {
  const bool sets_up_first = use_ == use::printed && !has_exact_encoding(db_);
  if (sets_up_first) settings_.find(db_, catalog::read_settings(db_));
  std::optional<transaction> looking_up;
  if (settings_.changes_encoding || options.on_begin) begin_reading(db_, settings_, looking_up);
  if (options.on_begin) options.on_begin(db_);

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
  if (use_ == use::printed && !sets_up_first) settings_.find(db_, defaults);

  std::set<decltype(what_it_selects({}))> seen;
  for (table_selection& each : named) {
    if (each.name.empty() && !each.sql.empty()) each.name = "query";
    if (seen.insert(what_it_selects(each)).second) tables_.push_back(std::move(each));
  }
}

// In the usual case, it leaves the BEGIN to go with the first LOCK.
void table_snapshot::begin(const table_export_options& options, std::vector<query>& unsent) {
  const std::string& given = options.each.snapshot;
  if (given.empty() && !options.on_begin && settings_.applying_sql.empty() && !tables_.empty() &&
      tables_.front().sql.empty()) {
    unsent.emplace_back(may_stand_idle_sql);
    return;
  }
  begin_reading(db_, settings_, transaction_, given);
  if (!given.empty()) unsent.emplace_back(starting_lock_limit_sql);
  if (options.on_begin) options.on_begin(db_);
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
std::string table_snapshot::lock_and_look(const table_export_options& options) {
  const bool imports = !options.each.snapshot.empty();
  std::vector<query> unsent;
  begin(options, unsent);
  std::vector<bool> is_locked_whole(tables_.size());
  std::string change;
  std::size_t awaited = 0;
  try {
    for (; awaited < tables_.size(); ++awaited) {
      const table_selection& each = tables_[awaited];
      is_locked_whole[awaited] = each.sql.empty() && lock_without_waiting(each.name, unsent);
    }
    awaited = 0;
    for (const table_selection& each : tables_) {
      if (!each.where.empty()) unsent.push_back(condition_check(each));
      unsent.push_back(client::on_result(locking_query(each), [&](const result&) { ++awaited; }));
    }
    if (imports) unsent.emplace_back(reading_lock_limit_sql);
    unsent.push_back(catalog::ask_for_changed_table(change, catalog::late_partitions::ignored));
    send_with_look(std::move(unsent));
  } catch (const server_error& cause) {
    catalog::explain_several_statements(cause);
    if (imports && awaited < tables_.size()) {
      const table_selection& blocked = tables_[awaited];
      explain_lock_timeout(cause, blocked.sql.empty() ? blocked.name : "a table of the query");
    }
    throw;
  }
  for (std::size_t at = 0; change.empty() && at < look_.trees.size(); ++at)
    check_members(tables_[at], look_.trees[at], is_locked_whole[at]);
  return change;
}

void table_snapshot::send_with_look(std::vector<query> unsent) {
  if (use_ == use::held) return static_cast<void>(client::fetch_together(db_, std::move(unsent)));
  unsent.emplace_back(read_only_sql);
  catalog::ask_for_members(tables_, unsent, look_.trees);
  unsent.push_back(catalog::ask_settings(db_, look_.settings));
  look_.columns =
      catalog::describe_result(db_, client::preceded_by(unsent, select_from(tables_.front())));
}

const std::string& table_snapshot::id() {
  if (id_.empty()) id_ = db_.fetch_value<std::string>("select pg_catalog.pg_export_snapshot()");
  return id_;
}

}  // namespace pgflume::exporter

namespace pgflume {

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
  held_ = std::make_unique<exporter::table_snapshot>(db, tables, options, locks,
                                                     exporter::table_snapshot::use::held);
  id_ = held_->id();
}

snapshot_holder::~snapshot_holder() = default;

void snapshot_holder::release() { held_->held().commit(); }

}  // namespace pgflume
