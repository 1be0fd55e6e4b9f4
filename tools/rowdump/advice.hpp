#pragma once

#include "rowdump/options.hpp"

namespace pgflume::tools {

/// What --stats suggests, leaving out what this run already does.
stats_wording advice_for(const dump_options& options);

}  // namespace pgflume::tools
