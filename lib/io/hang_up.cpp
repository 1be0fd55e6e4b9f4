#include "io/hang_up.hpp"

#include <sys/socket.h>

namespace pgflume::io {

void hang_up(int socket) noexcept { ::shutdown(socket, SHUT_RDWR); }

}  // namespace pgflume::io
