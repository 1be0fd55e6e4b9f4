#pragma once

#include <optional>
#include <string>

#include "common/login.hpp"

namespace pgflume::tools {

enum class fetch_mode { full, single, zero_copy };

struct dump_options {
  login server;
  /// Exactly one of these three is set.
  std::optional<std::string> sql;
  std::optional<std::string> query_file;
  std::optional<std::string> table;
  /// "-" is standard output.
  std::string output = "-";
  fetch_mode mode = fetch_mode::zero_copy;
};

/// Nothing if it has answered --help or --version. Throws `refusal`.
std::optional<dump_options> parse_options(int argc, const char* const* argv);

}  // namespace pgflume::tools
