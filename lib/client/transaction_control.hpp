#pragma once

#include "session/request.hpp"

namespace pgflume::detail {

// Both throw `usage_error` for SQL that would end a transaction which is promised to be all or
// nothing: that of a pipeline before its last statement, and that of a guard.
void refuse_partial_commit(const session::request& pipeline);
void refuse_ending_under_guard(const session::request& wanted, session::backslashes strings);

/// Whether the request starts by undoing the work of the statement before it.
bool starts_with_rollback(const session::request& wanted) noexcept;

}  // namespace pgflume::detail
