#include "files/scratch_file.hpp"

#include <fcntl.h>

#include <cstdlib>
#include <vector>

#include <pgflume/error.hpp>

namespace pgflume::transfer {

scratch_file::scratch_file() {
  const char* const chosen = std::getenv("TMPDIR");
  directory_ = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string name = directory_ + "/pgflume-XXXXXX";
  file_ = file_descriptor{::mkostemp(name.data(), O_CLOEXEC)};
  if (!file_.is_open()) fail();
  ::unlink(name.c_str());
}

void scratch_file::fail() const {
  const std::error_code code{errno, std::generic_category()};
  throw file_error{"cannot keep the rows in a temporary file in \"" + directory_ + '"', code};
}

void scratch_file::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.number(), bytes.data(), bytes.size());
    if (written < 0) fail();
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void scratch_file::fill_from(byte_source& source, const std::function<void()>& check) {
  std::vector<char> room(std::size_t{256} << 10);
  while (const std::size_t size = source.read(room)) {
    write({room.data(), size});
    check();
  }
}

void scratch_file::rewind() {
  if (::lseek(file_.number(), 0, SEEK_SET) < 0) fail();
}

std::size_t scratch_file::read(std::span<char> room) {
  const ssize_t got = ::read(file_.number(), room.data(), room.size());
  if (got < 0) fail();
  return static_cast<std::size_t>(got);
}

}  // namespace pgflume::transfer
