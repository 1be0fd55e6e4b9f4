#pragma once

#include <optional>
#include <string>

#include "arrow_data.hpp"
#include "failure.hpp"
#include "session.hpp"

namespace pgflume::adbc {

/// All names are exact.
struct ingest_request {
  std::optional<std::string> table;
  std::optional<std::string> schema;
  std::optional<std::string> catalog;
  std::string mode = ADBC_INGEST_OPTION_MODE_CREATE;
  bool is_temporary = false;
};

/// Loads the rows, all or none, and says how many.
std::int64_t ingest(session& owner, const ingest_request& request, held_stream rows);

}  // namespace pgflume::adbc
