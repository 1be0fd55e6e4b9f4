#pragma once

#include <optional>
#include <string>

namespace pgflume::tools {

/// Prompts on the controlling terminal, with echo off. Nothing if there is no terminal. Ctrl-C
/// throws `stopped_by_signal`.
std::optional<std::string> ask_terminal_for_password();

/// Takes the first line of standard input, and no more.
std::string read_password_from_input();

/// Throws `refusal` if that could take a line of `file`, for want of a terminal. "-" is standard
/// input.
void keep_password_apart_from(const std::string& file);

}  // namespace pgflume::tools
