#include "io/transport.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <system_error>

#include <pgflume/error.hpp>

namespace pgflume::io {
namespace {

[[noreturn]] void throw_lost(int code) {
  throw connection_error{"the connection to the server was lost: " +
                         std::generic_category().message(code)};
}

}  // namespace

read_result plain_transport::read(std::span<char> space) {
  for (;;) {
    const ssize_t received = ::recv(socket_, space.data(), space.size(), MSG_DONTWAIT);
    if (received > 0) {
      const auto bytes = static_cast<std::size_t>(received);
      return {bytes, bytes < space.size()};
    }
    if (received == 0) throw connection_error{"the server closed the connection unexpectedly"};
    if (errno == EAGAIN) return {};
    if (errno != EINTR) throw_lost(errno);
  }
}

std::size_t plain_transport::write(std::string_view bytes) {
  for (;;) {
    const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) return static_cast<std::size_t>(sent);
    if (errno == EAGAIN) return 0;
    if (errno == EPIPE || errno == ECONNRESET) return bytes.size();
    if (errno != EINTR) throw_lost(errno);
  }
}

bool has_input(int socket) noexcept {
  pollfd watched{socket, POLLIN, 0};
  return ::poll(&watched, 1, 0) != 0;
}

void hang_up(int socket) noexcept { ::shutdown(socket, SHUT_RDWR); }

void widen_send_buffer(int socket) noexcept {
  int family = AF_UNSPEC;
  socklen_t size = sizeof family;
  if (::getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &family, &size) != 0 || family != AF_UNIX) return;
  // The kernel lowers it to net.core.wmem_max, and doubles that. A refusal costs only speed.
  constexpr int wanted = 1 << 20;
  ::setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &wanted, sizeof wanted);
}

}  // namespace pgflume::io
