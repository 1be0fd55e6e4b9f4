#pragma once

#include "session/request.hpp"

namespace pgflume::detail {

/// Throws `usage_error` for SQL that would end a transaction which is promised to be all or
/// nothing: that of a guard, or that of a pipeline before its last statement.
void refuse_transaction_ending(const session::request& wanted, bool is_guarded,
                               session::backslashes strings);

/// Whether the request starts by undoing the work of the statement before it.
bool starts_with_rollback(const session::request& wanted) noexcept;

}  // namespace pgflume::detail
