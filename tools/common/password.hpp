#pragma once

#include <optional>
#include <string>

namespace pgflume::tools {

/// Prompts on the controlling terminal, with echo off. Nothing if there is no terminal. Ctrl-C
/// throws `stopped_by_signal`.
std::optional<std::string> ask_terminal_for_password();

}  // namespace pgflume::tools
