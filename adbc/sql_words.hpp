#pragma once

// The little that the driver reads of SQL. Where it is unsure, it gives the careful answer.

#include <string>
#include <string_view>
#include <vector>

namespace pgflume::adbc {

/// All that may be names, as the catalog would hold them.
std::vector<std::string> names_in(std::string_view sql);

/// Whether a word speaks of an effect that a cancel or a savepoint would get in the way of.
bool has_writing_word(std::string_view sql);

/// The NAME of `table NAME` or `select * from NAME`. Else empty.
std::string whole_table_of(std::string_view sql);

}  // namespace pgflume::adbc
