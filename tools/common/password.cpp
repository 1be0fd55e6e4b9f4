#include "common/password.hpp"

#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <memory>

#include "common/program.hpp"
#include "common/signal_handler.hpp"
#include "common/time_limit.hpp"

namespace pgflume::tools {
namespace {

volatile std::sig_atomic_t interruption = 0;

void note_interruption(int number) { interruption = number; }

struct file_closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

std::string read_line(int terminal) {
  std::string line;
  char typed = 0;
  while (interruption == 0 && ::read(terminal, &typed, 1) == 1 && typed != '\n') line += typed;
  return line;
}

}  // namespace

std::optional<std::string> ask_terminal_for_password() {
  const std::unique_ptr<std::FILE, file_closer> file{std::fopen("/dev/tty", "r+")};
  if (!file) return std::nullopt;
  const int terminal = ::fileno(file.get());
  termios usual{};
  if (::tcgetattr(terminal, &usual) != 0) return std::nullopt;

  // Dying in the middle would leave the terminal without echo.
  const signal_handler on_interrupt{SIGINT, note_interruption};
  const signal_handler on_terminate{SIGTERM, note_interruption};
  std::optional<signal_handler> on_time_limit;
  if (has_time_limit()) on_time_limit.emplace(time_limit_signal, note_interruption);
  termios silent = usual;
  silent.c_lflag &= ~static_cast<tcflag_t>(ECHO);
  ::tcsetattr(terminal, TCSAFLUSH, &silent);
  std::fputs("Password: ", file.get());
  std::fflush(file.get());
  std::string password = read_line(terminal);
  ::tcsetattr(terminal, TCSAFLUSH, &usual);
  std::fputs("\n", file.get());

  if (interruption != 0) throw stopped_by_signal{interruption};
  return password;
}

}  // namespace pgflume::tools
