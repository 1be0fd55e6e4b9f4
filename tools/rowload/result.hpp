#pragma once

// What a load adds to the file of --report. Each call replaces what the last one said.

#include <optional>
#include <string>

#include <pgflume/refresh.hpp>

namespace pgflume::tools {

// These may follow a commit, so a lack of memory only leaves the counts out.

/// The counts, in all and for each table.
void report_tables(const refresh_summary& done, bool is_dry_run = false) noexcept;

/// The same for one, or for a set with no name. Nothing while it is in doubt what was loaded.
void report_table(const std::string& name, const std::optional<load_summary>& done,
                  bool is_dry_run) noexcept;

}  // namespace pgflume::tools
