#pragma once

// What gives a statement its meaning in one session, carried to others.

#include <string>
#include <vector>

#include <pgflume/connection.hpp>

namespace pgflume::adbc {

/// Each name is followed by its value.
using session_settings = std::vector<std::string>;

/// Throws `failure` if `sql` names a table that no other session could read now.
void check_is_shared(connection& db, const std::string& sql);

/// Those of `db` that may bear on `sql`. `fresh` is a new connection with the same login.
session_settings settings_for(const std::string& sql, connection& db, connection& fresh);

void adopt(connection& db, const session_settings& settings);

}  // namespace pgflume::adbc
