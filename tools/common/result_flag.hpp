#pragma once

// --report. CLI11 compiles slowly: include this in only one source file of a tool.

#include <filesystem>
#include <initializer_list>
#include <string>
#include <vector>

#include "common/command_line.hpp"
#include "common/job_flags.hpp"
#include "common/result_file.hpp"

namespace pgflume::tools {

inline void add_result_flag(CLI::App& app) {
  add_value(app, "--report", "FILE", "Write how the run ended here, as JSON, after a failure too",
            [](const std::string& name) {
              if (name.empty()) throw mistake{"the name after --report is empty"};
            });
}

/// `parse_arguments()`, which also opens the file of --report, even if it refuses the arguments.
/// That file is kept apart from those that `file_flags` and the leftover arguments name.
inline bool parse_and_open_result(CLI::App& app, const std::vector<std::string>& given,
                                  std::initializer_list<const char*> file_flags) {
  const auto open = [&] {
    const CLI::results_t& names = app.get_option("--report")->results();
    if (names.empty() || names.front().empty()) return;
    const std::vector<std::string> leftovers = app.remaining();
    std::vector<std::filesystem::path> others{leftovers.begin(), leftovers.end()};
    for (const char* flag : file_flags) {
      const CLI::results_t& values = app.get_option(flag)->results();
      others.insert(others.end(), values.begin(), values.end());
    }
    open_result_file(names.front(), others);
  };
  try {
    if (!parse_arguments(app, given)) return false;
  } catch (const std::exception&) {
    open();
    throw;
  }
  open();
  return true;
}

}  // namespace pgflume::tools
