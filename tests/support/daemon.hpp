#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/process.hpp"

namespace pgflume::test {

/// A TCP port on 127.0.0.1 that was free a moment ago.
int free_port();

/// The command, found in PATH or /usr/sbin, such that it is killed when the calling thread ends.
/// That holds even if the test program crashes.
std::vector<std::string> tied_to_caller(const std::vector<std::string>& command);

/// The same, as the user that runs the test servers.
std::vector<std::string> tied_to_caller_unprivileged(const std::vector<std::string>& command);

/// Waits for the words on its standard error. Throws if it ends first or never writes them.
void await_log(process& daemon, std::string_view words);

}  // namespace pgflume::test
