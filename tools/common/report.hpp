#pragma once

#include <string>
#include <string_view>

#include <pgflume/job_monitor.hpp>

namespace pgflume::tools {

/// What -q and --stats say.
struct report_options {
  bool quiet = false;
  bool stats = false;
};

/// A tool's own words for --stats.
struct stats_wording {
  /// "writing" or "reading".
  std::string file_work;
  /// What to try, by what limits the run.
  std::string if_server;
  std::string if_converting;
  std::string if_files;
};

/// Prints a job's warnings as "program: warning: ...".
job_monitor::warning_handler warning_printer(std::string_view program);

/// Prints the summary, and the split of the time, as far as `wanted`.
void print_report(std::string_view program, const job_stats& done, const report_options& wanted,
                  const stats_wording& wording);

}  // namespace pgflume::tools
