#pragma once

#include "client/engine.hpp"

namespace pgflume::detail {

/// Sleeps as the engine asks, after a `must_wait`.
void wait_blocking(detail::engine& engine);

/// Closes, and waits until the cancel request for a running query has arrived, since the process
/// may be about to exit.
void close_blocking(detail::engine& engine) noexcept;

}  // namespace pgflume::detail
