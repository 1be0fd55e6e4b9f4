#pragma once

#include <pgflume/connection.hpp>

namespace pgflume::tools {

/// Throws `refusal`, without running the statement, unless it is one that returns a result.
void require_result(connection& db, const query& statement);

}  // namespace pgflume::tools
