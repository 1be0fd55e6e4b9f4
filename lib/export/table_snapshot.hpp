#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/connection.hpp>
#include <pgflume/table_export.hpp>
#include <pgflume/transaction.hpp>

#include "export/exact_settings.hpp"
#include "export/selection_sql.hpp"
#include "jobs/lock_watch.hpp"

namespace pgflume::exporter {

/// A selection whose table the server has found.
struct found_table {
  /// Unless it is a query, its `name` is quoted and has its schema, so it may be put into SQL.
  table_selection selection;
  /// LOCK TABLE holds it and every table under it.
  bool is_locked_whole = false;
};

/// Lets the transaction stand idle, as it does while a slow sink takes the last rows.
inline constexpr const char* may_stand_idle_sql =
    "set local idle_in_transaction_session_timeout = 0";

/// Throws `usage_error` for SQL that cannot stand in a table's place.
void check_queries(const std::vector<table_selection>& tables);

/// Begins a transaction that may stand idle, and has taken no snapshot yet.
void begin_reading(connection& db, const exact_settings& settings,
                   std::optional<transaction>& begun,
                   isolation_level isolation = isolation_level::repeatable_read);

/// Makes the transaction that has just begun, as REPEATABLE READ, see this exported snapshot.
/// Throws `usage_error` if it is malformed or gone.
void import_snapshot(connection& db, const std::string& snapshot);
/// The same, but false if it is gone. The transaction is then aborted.
bool try_import_snapshot(connection& db, const std::string& snapshot);

/// A lock may be queued behind an ALTER that waits for a session which waits for this one. The
/// server sees no deadlock in that, so those who read under another's snapshot limit their waits.
enum class lock_patience { joining_worker, joining_export, reading };
void limit_lock_waits(connection& db, lock_patience patience);
/// Call it in a handler. If that limit was the cause, throws an error that says what to do.
void explain_lock_timeout(const server_error& cause, const std::string& awaited);

/// A transaction in which tables cannot be emptied or altered, and are as its snapshot saw them.
class table_snapshot {
 public:
  /// Must send the statements that it is given, and may add its own look at the locked tables. It
  /// is called again if a new snapshot has to be taken.
  using first_look = std::function<void(const std::vector<found_table>&, std::vector<query>)>;

  /// Takes a new snapshot unless the options give one. Of selections that are the same, it keeps
  /// one. Unless it `needs_exact_text`, it changes no setting but the timeouts.
  table_snapshot(connection& db, const std::vector<table_selection>& tables,
                 const table_export_options& options, jobs::lock_watch& locks,
                 const first_look& look = {}, bool needs_exact_text = false);

  const exact_settings& settings() const noexcept { return settings_; }
  const std::vector<found_table>& tables() const noexcept { return tables_; }
  /// A new identifier for the snapshot, good until the transaction ends.
  std::string export_id() const;
  /// Its commit throws if it has not lasted.
  transaction& held() { return transaction_.value(); }

 private:
  void find_tables(const std::vector<table_selection>& tables, jobs::lock_watch& locks,
                   bool needs_exact_text);
  void begin(const std::string& given, std::vector<query>& unsent);
  bool lock_without_waiting(const std::string& name, std::vector<query>& unsent);
  std::string lock_and_look(const std::string& given, const first_look& look);

  connection& db_;
  std::function<void(connection&)> on_begin_;
  exact_settings settings_;
  std::vector<found_table> tables_;
  std::optional<transaction> transaction_;
};

}  // namespace pgflume::exporter
