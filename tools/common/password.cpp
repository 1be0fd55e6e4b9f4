#include "common/password.hpp"

#include <sys/stat.h>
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

// Byte by byte, since what follows on standard input is for the command of --hold.
std::string read_line(int descriptor) {
  std::string line;
  char typed = 0;
  while (interruption == 0 && ::read(descriptor, &typed, 1) == 1 && typed != '\n') line += typed;
  return line;
}

bool is_standard_input(const std::string& file) {
  struct stat named {};
  struct stat input {};
  return file == "-" || (::stat(file.c_str(), &named) == 0 && ::fstat(STDIN_FILENO, &input) == 0 &&
                         named.st_dev == input.st_dev && named.st_ino == input.st_ino);
}

std::unique_ptr<std::FILE, file_closer> open_terminal() {
  return std::unique_ptr<std::FILE, file_closer>{std::fopen("/dev/tty", "r+")};
}

}  // namespace

std::optional<std::string> ask_terminal_for_password() {
  const auto file = open_terminal();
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

std::string read_password_from_input() { return read_line(STDIN_FILENO); }

void keep_password_apart_from(const std::string& file) {
  if (!is_standard_input(file) || open_terminal()) return;
  throw refusal{
      "with no terminal, -W would take the input's first line for the password: put the password "
      "in ~/.pgpass or in PGPASSWORD"};
}

}  // namespace pgflume::tools
