#pragma once

// Standard error, shared by messages and a status line below them. Safe on any thread.

#include <string>
#include <string_view>

namespace pgflume::tools {

/// Prints whole lines, above the status line if there is one.
void print_lines(std::string_view lines);

/// For a process that is about to be ended: takes no lock and no memory, and prints nothing rather
/// than wait for a reader.
void print_last_words(std::string_view lines) noexcept;

/// Replaces the terminal's last line. An empty one erases it.
void show_status(std::string line);

}  // namespace pgflume::tools
