#pragma once

// The little that the driver reads of SQL. Where it is unsure, it gives the careful answer.

#include <string>
#include <string_view>

namespace pgflume::adbc {

/// Whether the statement may have an effect that a cancel or a savepoint would get in the way of.
bool may_write(std::string_view sql);

/// The NAME of `table NAME` or `select * from NAME`. Else empty.
std::string whole_table_of(std::string_view sql);

}  // namespace pgflume::adbc
