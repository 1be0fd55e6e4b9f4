#pragma once

#include "rowdump/options.hpp"

namespace pgflume::tools {

/// Loads the module that links Arrow, for good. If that needs newer libraries than the process has,
/// this starts the program again with them: so call it before any thread starts or input is read.
/// Throws `refusal`, which says how to get the module.
void load_arrow_encoder(dump_options& options, char* const* argv);

}  // namespace pgflume::tools
