#pragma once

#include <string>
#include <utility>
#include <vector>

#include "support/process.hpp"
#include "support/server.hpp"

namespace pgflume::test {

using arguments = std::vector<std::string>;

/// The command line that runs rowdump on the shared server.
inline arguments rowdump_command(arguments flags, const std::string& conninfo_extra = "") {
  flags.insert(flags.begin(),
               {PGFLUME_ROWDUMP, "-d", shared_server().conninfo() + ' ' + conninfo_extra});
  return flags;
}

inline process_result rowdump(arguments flags, const std::string& conninfo_extra = "") {
  return run(rowdump_command(std::move(flags), conninfo_extra));
}

/// Runs `script` in bash, where "$@" is `command`.
inline arguments in_shell(const std::string& script, arguments command) {
  command.insert(command.begin(), {"bash", "-o", "pipefail", "-c", script, "bash"});
  return command;
}

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace pgflume::test
