#pragma once

#include "io/transport.hpp"

namespace pgflume::io {

/// A Unix or TCP socket, which it borrows.
class plain_transport final : public transport {
 public:
  explicit plain_transport(int socket) noexcept : socket_(socket) {}

  read_result read(std::span<char> space) override;
  std::size_t write(std::string_view bytes) override;

 private:
  int socket_;
};

/// Ends both directions of a socket at once, and so any wait on it. The descriptor stays open.
void hang_up(int socket) noexcept;

/// Asks that a Unix socket hold 2 MiB on its way out, which TCP reaches by itself. The usual 200
/// KiB last a loading server for less time than its client may have to wait for a core.
void widen_send_buffer(int socket) noexcept;

}  // namespace pgflume::io
