#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/connection.hpp>

#include "client/handlers.hpp"
#include "session/settings.hpp"

namespace pgflume::detail {

/// What every lease of one pooled connection is to start with, and the requests that bring it back.
/// It is read from the server once `on_connect` has run, so none of the hook's statements ever
/// runs again.
class session_baseline {
 public:
  /// For a session that is as its login left it.
  session_baseline(handlers left, const session::settings& reported, bool resets);

  /// Blocks while it asks the server what a hook has left. `transcript` is that hook's SQL.
  /// Call it in a transaction, and roll that back.
  void survey(connection& db, const std::string& transcript);

  /// Null if the pool never resets.
  const query* at_return() const noexcept { return at_return_ ? &*at_return_ : nullptr; }
  /// Behind a pooler, the hook's state is put back only as the connection is lent, and only if the
  /// server's session is still the same. Null if there is no such step.
  const query* at_acquire() const noexcept { return at_acquire_ ? &*at_acquire_ : nullptr; }
  /// Whether this error of either request means that the server's session has changed.
  bool shows_other_session(const server_error& failure) const noexcept;

  /// A pooler passes the login's settings on by SET, which a reset undoes. If that has happened to
  /// any, later resets set it again, and this returns true.
  bool learn_lost_settings(const session::settings& reported);

  const handlers listeners;

 private:
  struct kept_statement {
    std::string made_at;
    /// Otherwise it may go when its handle does.
    bool is_from_sql = false;
  };

  void keep_temporary_objects(connection& db, const result& found);
  void compare_statements(const result& found, engine& driven) const;
  void plan();

  bool resets_;
  /// As they were reported before the first lease.
  std::map<std::string, std::string> reported_;
  std::size_t settings_changes_;
  /// The settings that a pooler keeps for each client, and that differ from the session's defaults.
  std::map<std::string, std::string> client_settings_;
  /// These clear the session one thing at a time, where DISCARD ALL would take too much.
  std::vector<query> clearing_;
  /// These put back the hook's other settings, its role, its channels and its locks.
  std::vector<query> restoring_;
  std::map<std::string, kept_statement, std::less<>> statements_;
  std::optional<std::string> temporary_digest_;
  /// The server's process, if a pooler stands between.
  std::optional<std::int32_t> pooled_pid_;
  std::optional<query> at_return_;
  std::optional<query> at_acquire_;
};

}  // namespace pgflume::detail
