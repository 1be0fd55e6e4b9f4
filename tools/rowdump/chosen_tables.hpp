#pragma once

#include "rowdump/options.hpp"

namespace pgflume::tools {

/// The tables that the flags choose, with all that those say of them. Throws `mistake` if there are
/// several, and a flag is for one.
table_choice chosen_tables(connection& db, const dump_options& options);

}  // namespace pgflume::tools
