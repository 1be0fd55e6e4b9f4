#pragma once

#include <cstdint>
#include <string>

#include <pgflume/error.hpp>

namespace pgflume {

/// How a query ended.
struct summary {
  /// The rows that the statement returned or changed. If it was aborted, those received till then.
  std::uint64_t rows = 0;
  /// The server's name for the statement, such as "SELECT" or "CREATE TABLE". Empty if the SQL was
  /// empty or the statement was aborted. A COMMIT of a failed transaction gives "ROLLBACK".
  std::string command;
  /// `aborted` only if leaving early cancelled the statement: a write then did not commit.
  statement_outcome outcome = statement_outcome::completed;
};

}  // namespace pgflume
