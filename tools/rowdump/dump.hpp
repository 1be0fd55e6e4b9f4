#pragma once

#include "rowdump/options.hpp"

namespace pgflume::tools {

/// Writes the whole result, or throws.
void dump(const dump_options& given);

/// For --report. Without them, they are unknown.
void record_figures(const std::optional<job_stats>& figures);

}  // namespace pgflume::tools
