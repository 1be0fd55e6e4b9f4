#pragma once

namespace pgflume::io {

/// Ends both directions of a socket at once, and so any wait on it. The descriptor stays open.
void hang_up(int socket) noexcept;

}  // namespace pgflume::io
