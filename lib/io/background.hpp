#pragma once

#include <functional>

namespace pgflume::io {

/// Runs a blocking libpq call on a detached thread. The work must own all that it touches and must
/// not throw. The thread takes none of the application's signals.
void run_in_background(std::function<void()> work);

}  // namespace pgflume::io
