#pragma once

#include <string>
#include <utility>
#include <vector>

#include "support/catch.hpp"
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

inline void check_fails(const process_result& ended, int status, const std::string& message) {
  CAPTURE(message, ended.err);
  CHECK(ended.status == status);
  CHECK(contains(ended.err, message));
  CHECK(ended.out.empty());
}

/// What the server's `COPY (sql) TO STDOUT (options)` prints.
inline std::string copy_with(const std::string& options, const std::string& sql,
                             const std::string& conninfo_extra = "") {
  return shared_server().psql("copy (" + sql + "\n) to stdout (" + options + ')', conninfo_extra);
}

}  // namespace pgflume::test
