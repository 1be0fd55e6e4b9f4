#include "common/console.hpp"

#include <poll.h>
#include <unistd.h>

#include <iostream>
#include <mutex>
#include <utility>

namespace pgflume::tools {
namespace {

std::mutex console_mutex;
std::string status_line;

std::string erase_status() { return status_line.empty() ? "" : "\r\033[K"; }

void print(const std::string& text) {
  std::cerr.clear();  // A signal may have cut the last write short.
  std::cerr << text;
}

}  // namespace

void print_lines(std::string_view lines) {
  const std::lock_guard lock{console_mutex};
  print(erase_status().append(lines).append(status_line));
}

void print_last_words(std::string_view lines) noexcept {
  pollfd output{STDERR_FILENO, POLLOUT, 0};
  if (::poll(&output, 1, 0) <= 0) return;
  [[maybe_unused]] const ssize_t written = ::write(output.fd, lines.data(), lines.size());
}

void show_status(std::string line) {
  const std::lock_guard lock{console_mutex};
  print(erase_status() + line);
  status_line = std::move(line);
}

}  // namespace pgflume::tools
