#pragma once

#include "common/program.hpp"
#include "rowload/options.hpp"

namespace pgflume::tools {

/// Runs the load and reports on it. Returns only if it has committed, or was a dry run.
exit_status load(const load_request& request);

}  // namespace pgflume::tools
