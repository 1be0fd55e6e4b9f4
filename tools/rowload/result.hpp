#pragma once

// What a load adds to the file of --report. Each call replaces what the last one said.

#include <optional>
#include <string>
#include <vector>

#include <pgflume/load.hpp>

namespace pgflume::tools {

struct table_outcome {
  std::string name;
  /// Nothing while it is in doubt what was loaded.
  std::optional<load_summary> done;
};

/// The counts, in all and for each table.
void report_tables(const std::vector<table_outcome>& tables, bool is_dry_run = false);

/// The same for one. It may follow a commit, so a lack of memory only leaves the counts out.
void report_table(const std::string& name, const std::optional<load_summary>& done,
                  bool is_dry_run) noexcept;

}  // namespace pgflume::tools
