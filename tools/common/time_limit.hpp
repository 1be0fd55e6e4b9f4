#pragma once

// --timeout. It is one more signal to stop, which `stop_watcher` handles while work runs.

#include <chrono>
#include <csignal>
#include <string_view>

namespace pgflume::tools {

inline constexpr int time_limit_signal = SIGALRM;

/// Starts the clock. Until there is a `stop_watcher`, the limit ends the process on the spot. The
/// name is kept, so it must be a literal.
void start_time_limit(std::string_view program_name, std::chrono::milliseconds limit);

bool has_time_limit() noexcept;

/// For when the work has ended, and only its outcome may set the exit status. From then on
/// the limit only interrupts a system call that blocks.
void lift_time_limit() noexcept;

/// Says that the time ran out, and exits with `failure`. Safe in a signal handler.
[[noreturn]] void exit_out_of_time() noexcept;

}  // namespace pgflume::tools
