#include "io/send_buffer.hpp"

#include <sys/socket.h>

namespace pgflume::io {

void widen_send_buffer(int socket) noexcept {
  int family = AF_UNSPEC;
  socklen_t size = sizeof family;
  if (::getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &family, &size) != 0 || family != AF_UNIX) return;
  // The kernel lowers it to net.core.wmem_max, and doubles that. A refusal costs only speed.
  constexpr int wanted = 1 << 20;
  ::setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &wanted, sizeof wanted);
}

}  // namespace pgflume::io
