#include "common/program.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <new>

#include <pgflume/error.hpp>

#include "common/flag_names.hpp"
#include "common/time_limit.hpp"

namespace pgflume::tools {
namespace {

// After `>&-` the server's socket would become descriptor 1 and be sent the output.
void reserve_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // Opened the wrong way round, so that using it still fails.
    if (::fcntl(descriptor, F_GETFD) < 0) {
      ::open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
  }
}

void report(std::string_view name, std::string_view message) {
  while (message.ends_with('\n')) message.remove_suffix(1);
  std::cerr << name << ": " << message << '\n';
}

}  // namespace

void die_by(int signal_number) {
  if (signal_number == time_limit_signal) exit_out_of_time();
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
  // A container's first process is immune to its own signals.
  std::_Exit(128 + signal_number);
}

int run_program(std::string_view name, const std::function<int()>& work) {
  reserve_standard_descriptors();
  // As errors from write(), these leave time to stop the query and clean up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return work();
  } catch (const stopped_by_signal& stop) {
    die_by(stop.number);
  } catch (const connect_error& cause) {
    report(name, cause.what());
    return no_connection;
  } catch (const std::bad_alloc&) {
    report(name, "out of memory");
  } catch (const std::exception& cause) {
    try {
      report(name, with_flags(cause.what()));
    } catch (const std::bad_alloc&) {
      report(name, cause.what());
    }
  }
  return failure;
}

}  // namespace pgflume::tools
