#include "common/time_limit.hpp"

#include <sys/time.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "common/console.hpp"
#include "common/program.hpp"
#include "common/result_file.hpp"
#include "common/signal_handler.hpp"

namespace pgflume::tools {
namespace {

// A signal handler can reach only globals.
std::string_view limited_program;

}  // namespace

void start_time_limit(std::string_view program_name, std::chrono::milliseconds limit) {
  limited_program = program_name;
  std::signal(time_limit_signal, [](int /*number*/) { exit_out_of_time(); });
  unblock_signal(time_limit_signal);  // A parent's mask is inherited.

  // It rings on, to interrupt each last message that standard error does not take.
  const itimerval timer{{0, 100'000}, {limit.count() / 1000, limit.count() % 1000 * 1000}};
  if (::setitimer(ITIMER_REAL, &timer, nullptr) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot set the time limit"};
  }
}

bool has_time_limit() noexcept { return !limited_program.empty(); }

void lift_time_limit() noexcept {
  if (has_time_limit()) handle_signal(time_limit_signal, [](int /*number*/) {});
}

void exit_out_of_time() noexcept {
  write_result(failure, "the time limit of --timeout was reached");
  print_last_words(limited_program);
  print_last_words(": the time limit of --timeout was reached\n");
  std::_Exit(failure);
}

}  // namespace pgflume::tools
