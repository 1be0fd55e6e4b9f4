#include "io/wakeup.hpp"

#include <sys/eventfd.h>

#include <pgflume/error.hpp>

namespace pgflume::io {

file_descriptor own_for_connection(int made) {
  if (made >= 0) return file_descriptor{made};
  const std::string reason = std::generic_category().message(errno);
  throw connect_error{"cannot create a descriptor for the connection: " + reason};
}

wakeup::wakeup() : event_(own_for_connection(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))) {}

// In this order, a readable descriptor always gets its flag in the end.
void wakeup::signal() noexcept {
  if (process_.is_inherited()) return;
  ::eventfd_write(descriptor(), 1);
  signalled_ = true;
}

void wakeup::clear() noexcept {
  eventfd_t signals = 0;
  if (signalled_.exchange(false)) ::eventfd_read(descriptor(), &signals);
}

}  // namespace pgflume::io
