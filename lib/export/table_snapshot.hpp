#pragma once

#include <optional>
#include <string>
#include <vector>

#include <pgflume/connection.hpp>
#include <pgflume/table.hpp>
#include <pgflume/transaction.hpp>

#include "export/exact_settings.hpp"

namespace pgflume::transfer {

/// A selection whose table the server has found.
struct found_table {
  /// Its `name` is quoted and has its schema, so it may be put into SQL.
  table_selection selection;
  /// LOCK TABLE holds it and every table under it.
  bool is_locked_whole = false;
};

/// The selection's rows in `source`, which is the table's name, perhaps after ONLY. `condition`,
/// unless empty, must hold too.
query select_from(const std::string& source, const table_selection& selection,
                  const std::string& condition = {});

/// Reads no row, but locks all that the selection's query needs: indexes and other tables too.
query locking_query(const table_selection& selection);

/// Begins a transaction that the server lets stand idle, as it does while a slow sink takes the
/// last rows. It has taken no snapshot yet.
transaction begin_reading(connection& db, const exact_settings& settings,
                          isolation_level isolation = isolation_level::repeatable_read);

/// A lock may be queued behind an ALTER that waits for a session which waits for this one. The
/// server sees no deadlock in that, so those who read under another's snapshot limit their waits.
enum class lock_patience { joining_worker, joining_export, reading };
void limit_lock_waits(connection& db, lock_patience patience);
/// Call it in a handler. If that limit was the cause, throws an error that says what to do.
void explain_lock_timeout(const server_error& cause, const std::string& awaited);

/// A transaction in which tables cannot be emptied or altered, and are as its snapshot saw them.
class table_snapshot {
 public:
  /// Takes a new snapshot if `given` is empty. Of selections that are the same, it keeps one.
  table_snapshot(connection& db, const std::vector<table_selection>& tables,
                 const std::string& given, exact_settings settings = {});

  const exact_settings& settings() const noexcept { return settings_; }
  const std::vector<found_table>& tables() const noexcept { return tables_; }
  /// A new identifier for the snapshot, good until the transaction ends.
  std::string export_id() const;
  /// Throws if the transaction has not lasted.
  void commit() { transaction_->commit(); }

 private:
  void find_tables(const std::vector<table_selection>& tables);
  void lock_and_look(const std::string& given);

  connection& db_;
  exact_settings settings_;
  std::vector<found_table> tables_;
  std::optional<transaction> transaction_;
};

}  // namespace pgflume::transfer
