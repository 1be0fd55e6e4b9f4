#pragma once

#include "load/merge/merge_sql.hpp"

namespace pgflume::transfer {

/// A staged row that lacks its serial key draws one, which must not pass for the key of another
/// row. So this moves such sequences past the stored and the staged keys, or throws `value_error`.
void keep_drawn_keys_new(connection& db, const merge_sql& sql);

}  // namespace pgflume::transfer
