// Has the server parse a query, and judges from its tree what the query's rows depend on.
#pragma once

#include <string>
#include <vector>

#include <pgflume/connection.hpp>
#include <pgflume/session_dependence.hpp>

namespace pgflume::catalog {

// None of these calls runs the query. `db` must be in a transaction, which may be read-only.

/// Empty if all connections that share a snapshot and settings get the same rows. Otherwise it
/// names the part of the query that nobody can vouch for, such as `now()` or `LIMIT`. The answer
/// rests on the query and the catalog alone, so each connection finds the same one.
std::string unrepeatable_part(connection& db, const query& statement,
                              const std::vector<std::string>& parameters);

/// Finds the parts of the query that may read the state of its session.
session_dependence find_session_dependence(connection& db, const query& statement);

/// How a query could notice that tables are being filled by several statements, and not by one.
struct statement_dependence {
  bool reads_any_of(const std::vector<oid>& tables) const;

  /// The tables that it reads, with their partitions and children.
  std::vector<oid> relations{};
  /// It calls a user's function that is not immutable, or reads the statement's time.
  bool runs_user_code = false;
  /// It reads the statement's time, or calls a user's stable function, which sees the rows of
  /// earlier statements but not those of its own. A volatile function sees both.
  bool sees_statement = false;
};

statement_dependence find_statement_dependence(connection& db, const query& statement);

}  // namespace pgflume::catalog
