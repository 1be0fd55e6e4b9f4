#pragma once

#include <cstdlib>
#include <string_view>

#include <pgflume/connection.hpp>

namespace pgflume::jobs {

/// Whether the setting's value comes from the connection's options or from a SET.
inline bool is_set_by_user(connection& db, std::string_view name) {
  // A pooler does not pass on a choice that equals the server's default.
  if (name == "client_encoding" && std::getenv("PGCLIENTENCODING") != nullptr) return true;
  return db.fetch_value<bool>(
      {"select source in ('client', 'session') from pg_catalog.pg_settings where name = $1", name});
}

}  // namespace pgflume::jobs
