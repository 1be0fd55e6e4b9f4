#include "files/last_write.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <climits>

namespace pgflume::transfer {
namespace {

// A larger pipe takes the bytes at once, and keeps them for a reader that has stalled.
void widen_pipe([[maybe_unused]] int descriptor) noexcept {
#ifdef F_SETPIPE_SZ
  constexpr int most_for_any_user = 1 << 20;
  const int size = ::fcntl(descriptor, F_GETPIPE_SZ);
  if (size > 0)
    ::fcntl(descriptor, F_SETPIPE_SZ, size < most_for_any_user ? most_for_any_user : 2 * size);
#endif
}

}  // namespace

bool write_last(int descriptor, std::string_view bytes, const std::atomic<int>& failure) noexcept {
  using clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds patience{3};
  constexpr int poll_ms = 50;
  widen_pipe(descriptor);
  for (clock::time_point since = clock::now(); !bytes.empty();) {
    pollfd output{descriptor, POLLOUT, 0};
    if (::poll(&output, 1, poll_ms) <= 0) {
      if (failure != 0 && clock::now() - since > patience) return false;
      continue;
    }
    if (output.revents != POLLOUT) return false;  // The reader has left.
    // A pipe that polls as writable takes this much without blocking.
    const ssize_t written =
        ::write(descriptor, bytes.data(), std::min<std::size_t>(bytes.size(), PIPE_BUF));
    if (written < 0 && errno != EINTR && errno != EAGAIN) return false;
    if (written <= 0) continue;
    bytes.remove_prefix(static_cast<std::size_t>(written));
    since = clock::now();
  }
  return true;
}

}  // namespace pgflume::transfer
