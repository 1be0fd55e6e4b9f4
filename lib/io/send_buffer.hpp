#pragma once

namespace pgflume::io {

/// Asks that a Unix socket hold 2 MiB on its way out, which TCP reaches by itself. The usual 200
/// KiB last a loading server for less time than its client may have to wait for a core.
void widen_send_buffer(int socket) noexcept;

}  // namespace pgflume::io
