#include "io/wakeup.hpp"

#include <sys/eventfd.h>

namespace pgflume::io {

wakeup::wakeup() : event_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

// In this order, a readable descriptor always gets its flag in the end.
void wakeup::signal() noexcept {
  ::eventfd_write(descriptor(), 1);
  signalled_ = true;
}

void wakeup::clear() noexcept {
  eventfd_t signals = 0;
  if (signalled_.exchange(false)) ::eventfd_read(descriptor(), &signals);
}

}  // namespace pgflume::io
