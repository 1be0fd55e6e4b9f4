#pragma once

#include "rowdump/options.hpp"

namespace pgflume::tools {

/// Writes the whole result, or throws.
void dump(const dump_options& given);

}  // namespace pgflume::tools
