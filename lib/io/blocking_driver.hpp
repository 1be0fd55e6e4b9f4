#pragma once

#include "io/engine.hpp"

namespace pgflume::io {

/// Advances the engine, sleeping as it asks, until it has something other than `must_wait`.
detail::progress advance_blocking(detail::engine& engine);

/// Closes, and waits until the cancel request for a running query has arrived, since the process
/// may be about to exit.
void close_blocking(detail::engine& engine) noexcept;

}  // namespace pgflume::io
