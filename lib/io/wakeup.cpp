#include "io/wakeup.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include <pgflume/error.hpp>

namespace pgflume::io {

wakeup::wakeup() : descriptor_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (descriptor_ < 0) {
    throw connect_error{"cannot create an eventfd: " + std::generic_category().message(errno)};
  }
}

wakeup::~wakeup() { ::close(descriptor_); }

void wakeup::signal() const noexcept { ::eventfd_write(descriptor_, 1); }

void wakeup::clear() const noexcept {
  eventfd_t signals = 0;
  ::eventfd_read(descriptor_, &signals);
}

}  // namespace pgflume::io
