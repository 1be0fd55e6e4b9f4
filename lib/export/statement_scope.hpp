// Holds the transaction and the settings in which one statement is exported.
#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "client/together.hpp"
#include "export/table_snapshot.hpp"
#include "session/sql_shape.hpp"

namespace pgflume::exporter {

/// The statement runs in the caller's transaction, in one of its own, or in none.
struct statement_scope {
  explicit statement_scope(connection& on) : db(on) {}
  ~statement_scope() { abandon(); }

  /// Has `describe` send the statement, preceded by `first`. Outside a transaction, that also
  /// begins one. Its locks keep the columns as they were described, and it keeps a pooler on the
  /// session whose settings were read. A procedure gets none, since it may want to commit.
  void begin(std::vector<query> first, const query& statement,
             const std::function<void(const query&)>& describe) {
    if (db.state() != connection_state::idle || session::is_call(statement.sql()))
      return describe(client::preceded_by(first, statement));
    const auto send = [&](const query& opening) {
      first.insert(first.begin(), {opening, query{may_stand_idle_sql}});
      describe(client::preceded_by(first, statement));
    };
    client::begin_in(db, {}, send, own);
  }

  /// Applies the settings, if there are any. They need a transaction.
  void apply_settings() {
    if (settings.applying_sql.empty()) return;
    if (db.state() == connection_state::idle)
      return begin_reading(db, settings, own, {}, isolation_level::session_default);
    db.execute_script(settings.applying_sql);
  }

  /// Takes the settings out of the transaction again, if that is the caller's.
  void undo_settings() {
    const std::string undoing_sql = std::exchange(settings.undoing_sql, {});
    if (!own && !undoing_sql.empty()) db.execute_script(undoing_sql);
  }

  /// Rolls back a transaction of its own, or leaves the caller's as it was found. After a
  /// statement has ended it does not touch the connection, which its rows may outlive.
  void abandon() noexcept {
    try {
      // A transaction that has failed loses the settings when it is rolled back.
      if (!settings.undoing_sql.empty() && db.state() == connection_state::in_transaction)
        undo_settings();
    } catch (const std::exception&) {  // The caller gets the first failure.
    }
    settings.undoing_sql.clear();
    own.reset();
  }

  connection& db;
  exact_settings settings;
  std::optional<transaction> own;
};

}  // namespace pgflume::exporter
