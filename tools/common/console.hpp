#pragma once

// Standard error, shared by messages and a status line below them. Safe on any thread.

#include <string>
#include <string_view>

namespace pgflume::tools {

/// Prints whole lines, above the status line if there is one.
void print_lines(std::string_view lines);

/// Replaces the terminal's last line. An empty one erases it.
void show_status(std::string line);

}  // namespace pgflume::tools
