#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace pgflume::io {

/// A thread that takes none of the application's signals.
std::thread start_thread(std::function<void()> work);

/// Runs a blocking libpq call on a detached thread. The work must own all that it touches and must
/// not throw. The thread takes none of the application's signals.
void run_in_background(std::function<void()> work);

/// The same for a login. Throws `connect_error` if no thread can be started.
void run_login_in_background(std::function<void()> work);

/// For such work, since the process's exit waits a second for it. False if that has begun.
bool pause_in_background(std::chrono::milliseconds length);

}  // namespace pgflume::io
