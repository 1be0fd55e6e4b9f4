// Loads a bound stream into a table.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <pgflume/load.hpp>

#include "arrow_data.hpp"
#include "failure.hpp"
#include "session.hpp"

namespace pgflume::adbc {

/// All names are exact.
struct ingest_request {
  std::string table;
  std::optional<std::string> schema;
  std::optional<std::string> catalog;
  std::string mode;
  bool is_temporary = false;
  bool rounds = false;
  bool truncates = false;
  conflict_action on_conflict = conflict_action::fail;
  std::vector<std::string> key{};
};

/// Loads the rows, all or none, and gives the counts. A failure fails the open transaction.
load_summary ingest(session& owner, const ingest_request& request, held_stream rows);

}  // namespace pgflume::adbc
