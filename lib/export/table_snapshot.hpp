// Begins the transactions of an export, and locks its tables under one snapshot.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <pgflume/table_export.hpp>
#include <pgflume/transaction.hpp>

#include "catalog/table_members.hpp"
#include "export/exact_settings.hpp"
#include "export/selection_sql.hpp"
#include "jobs/lock_watch.hpp"

namespace pgflume::exporter {

/// Lets the transaction stand idle, as it does while a slow sink takes the last rows.
inline constexpr const char* may_stand_idle_sql =
    "set local idle_in_transaction_session_timeout = 0";

/// A function of a view, a condition or a query could write. A job's connections could not commit
/// that together, nor together with their files.
inline constexpr const char* read_only_sql = "set transaction read only";

// A lock may be queued behind an ALTER that waits for a session which waits for this one. The
// server sees no deadlock in that, so those who read under another's snapshot limit their waits.
inline constexpr const char* worker_lock_limit_sql = "set local lock_timeout = '10ms'";
inline constexpr const char* starting_lock_limit_sql = "set local lock_timeout = '2s'";
inline constexpr const char* reading_lock_limit_sql = "set local lock_timeout = '30s'";
/// Call it in a handler. If such a limit was the cause, throws an error that says what to do.
void explain_lock_timeout(const server_error& cause, const std::string& awaited);

/// Begins a transaction that may stand idle. It takes no snapshot yet, unless it is given one.
/// Throws `usage_error` if that is malformed or gone.
void begin_reading(connection& db, const exact_settings& settings,
                   std::optional<transaction>& begun, std::string_view snapshot = {},
                   isolation_level isolation = isolation_level::repeatable_read);

/// A transaction in which tables cannot be emptied or altered, and are as its snapshot saw them.
class table_snapshot {
 public:
  /// Only a snapshot whose rows are `printed` changes other settings than the timeouts.
  enum class use { held, scanned, printed };

  /// What a reader needs first, which is asked along with the locks. Empty if it is only `held`.
  struct first_look {
    /// One for each table.
    std::vector<catalog::table_tree> trees;
    /// Those of the first table.
    column_list columns;
    types::session_settings settings;
  };

  /// Takes a new snapshot unless the options give one. Of selections that are the same, it keeps
  /// one.
  table_snapshot(connection& db, const std::vector<table_selection>& tables,
                 const table_export_options& options, jobs::lock_watch& locks, use wanted);

  const exact_settings& settings() const noexcept { return settings_; }
  /// Unless it is a query's, each `name` is quoted and has its schema, so it may be put into SQL.
  const std::vector<table_selection>& tables() const noexcept { return tables_; }
  const first_look& look() const noexcept { return look_; }
  /// Exports the snapshot, the first time. The identifier is good until the transaction ends.
  const std::string& id();
  /// Its commit throws if it has not lasted.
  transaction& held() { return transaction_.value(); }

 private:
  void find_tables(const std::vector<table_selection>& tables, const table_export_options& options,
                   jobs::lock_watch& locks);
  void begin(const table_export_options& options, std::vector<query>& unsent);
  bool lock_without_waiting(const std::string& name, std::vector<query>& unsent);
  std::string lock_and_look(const table_export_options& options);
  void send_with_look(std::vector<query> unsent);

  connection& db_;
  use use_;
  exact_settings settings_;
  std::vector<table_selection> tables_;
  first_look look_;
  std::string id_;
  std::optional<transaction> transaction_;
};

}  // namespace pgflume::exporter
