#include "transfer/load/input_file.hpp"

#include <fcntl.h>
#include <poll.h>

#include <pgflume/error.hpp>

namespace pgflume::transfer {

input_file::input_file(std::filesystem::path name, const std::atomic<bool>& stopped)
    : name_(std::move(name)), stopped_(stopped) {
  // Without O_NONBLOCK, opening a named pipe would wait for its writer.
  file_ = file_descriptor{name_ == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : ::open(name_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  if (!file_.is_open()) fail(errno);
}

void input_file::fail(int code) const {
  throw file_error{"cannot read " + (name_ == "-" ? "standard input" : '"' + name_.string() + '"'),
                   {code, std::generic_category()}};
}

std::size_t input_file::read(std::span<char> room) {
  constexpr int patience_ms = 50;
  while (!stopped_) {
    pollfd watched{file_.number(), POLLIN, 0};
    if (::poll(&watched, 1, patience_ms) <= 0) continue;
    const ssize_t got = ::read(file_.number(), room.data(), room.size());
    if (got >= 0) {
      bytes_read_ += static_cast<std::uint64_t>(got);
      return static_cast<std::size_t>(got);
    }
    if (errno != EINTR && errno != EAGAIN) fail(errno);
  }
  fail(ECANCELED);
}

}  // namespace pgflume::transfer
