#pragma once

// CLI11 compiles slowly: include this in only one source file of a tool.

#include <algorithm>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "common/flag_values.hpp"

namespace pgflume::tools {

/// A misplaced argument may be a conninfo or a URI, and hold a password.
inline std::string without_secrets(const std::string& argument) {
  const std::size_t sign = argument.find_first_of("=:");
  return sign == std::string::npos ? argument : argument.substr(0, sign + 1) + "...";
}

/// False if it has answered --help or --version. Throws `mistake`, but first reads all that it can,
/// so that `app` knows of a --report.
inline bool parse_arguments(CLI::App& app, const std::vector<std::string>& given) {
  // CLI11 would quote the password, and take the next argument for an empty value.
  std::vector<std::string> arguments;
  std::string fault;
  for (const std::string& argument : given) {
    if (argument.starts_with("--password=")) {
      fault = "--password takes no value: it prompts. Scripts can use PGPASSWORD or ~/.pgpass";
    } else if (argument == "--null=" || argument == "--null-also=" || argument == "--omit=" ||
               argument == "--param=") {
      arguments.push_back(argument.substr(0, argument.size() - 1));
      arguments.emplace_back();
    } else if (argument.starts_with("--") && argument.ends_with('=') &&
               argument.find_first_of("= \n") == argument.size() - 1) {
      if (fault.empty()) fault = "the value after " + argument + " is empty";
    } else {
      arguments.push_back(argument);
    }
  }
  std::reverse(arguments.begin(), arguments.end());
  try {
    app.parse(arguments);
  } catch (const CLI::Success& answer) {
    if (!fault.empty()) throw mistake{fault};
    app.exit(answer);
    return false;
  } catch (const CLI::ParseError& cause) {
    if (fault.empty()) fault = cause.what();
  } catch (const mistake&) {
    if (fault.empty()) throw;
  }
  if (!fault.empty()) throw mistake{fault};
  return true;
}

/// Hands the arguments to `parse`, and adds to a `mistake` where to find help.
template <class Parse>
auto parse_command_line(const std::string& tool, int argc, const char* const* argv, Parse parse) {
  try {
    return parse({argv + std::min(argc, 1), argv + argc});
  } catch (const mistake& cause) {
    throw refusal{std::string{cause.what()} + "\nTry \"" + tool + " --help\"."};
  }
}

}  // namespace pgflume::tools
