#pragma once

#include <string_view>

#include <pgflume/connection.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/query.hpp>

namespace pgflume {

/// The query for every row and column of a table or view. The server reads the name as SQL does,
/// as in `sales."Odd name"`; it is never pasted in. Throws `server_error` if there is no such
/// table.
PGFLUME_API query select_all(connection& db, std::string_view table);

}  // namespace pgflume
