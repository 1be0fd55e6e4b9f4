#pragma once

// What a connection says of itself and of its database.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <pgflume/connection.hpp>

#include "arrow_data.hpp"

namespace pgflume::adbc {

/// Null is nothing.
inline std::optional<std::string> text_of(const char* given) {
  return given != nullptr ? std::optional<std::string>{given} : std::nullopt;
}

/// Throws unless it is nothing, or the connection's own database.
void check_catalog(connection& db, const std::optional<std::string>& catalog);

/// All of them, if `codes` is nothing.
held_stream driver_info(connection& db, std::optional<std::span<const std::uint32_t>> codes);

held_stream table_types();
/// SQL for the type of the table whose `relkind` is at hand, or NULL for any other relation.
std::string table_type_sql();

/// The names are exact. With no schema, the search path decides.
held_schema table_schema(connection& db, const std::optional<std::string>& catalog,
                         const std::optional<std::string>& schema, const std::string& table);

/// Each text is a pattern of LIKE, and nothing means all.
struct object_filter {
  int depth = 0;
  std::optional<std::string> catalog;
  std::optional<std::string> schema;
  std::optional<std::string> table;
  std::optional<std::vector<std::string>> table_types;
  std::optional<std::string> column;
};

held_stream list_objects(connection& db, const object_filter& filter);

}  // namespace pgflume::adbc
