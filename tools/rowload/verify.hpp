#pragma once

#include "common/program.hpp"
#include "rowload/options.hpp"

namespace pgflume::tools {

/// Compares the target with the request's source, and names the tables that differ.
exit_status verify(const load_request& request);

}  // namespace pgflume::tools
