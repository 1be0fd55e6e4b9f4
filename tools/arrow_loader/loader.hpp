#pragma once

#include "arrow/module.hpp"

namespace pgflume::tools {

/// Loads the module that links Arrow, for good. Throws `refusal`, which says how to get it.
const arrow_module& load_arrow_module();

}  // namespace pgflume::tools
