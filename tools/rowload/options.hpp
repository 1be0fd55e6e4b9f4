#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/load.hpp>

#include "common/login.hpp"
#include "common/report.hpp"

namespace pgflume::tools {

struct load_request {
  login server;
  std::string table;
  /// At least one. "-" is standard input.
  std::vector<std::filesystem::path> files;
  load_options job;
  report_options report;
  std::optional<std::chrono::milliseconds> timeout;
};

/// Nothing if it has answered --help or --version. Throws `refusal`.
std::optional<load_request> parse_request(int argc, const char* const* argv);

}  // namespace pgflume::tools
