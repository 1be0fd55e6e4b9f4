#pragma once

#include "rowdump/options.hpp"

namespace pgflume::tools {

/// Holds a snapshot and the tables' locks, for a command or until told to stop. Gives the exit
/// status, which is the command's. Throws if the snapshot did not last.
int hold(const dump_options& options);

}  // namespace pgflume::tools
