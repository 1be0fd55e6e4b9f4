#include "common/program.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <new>

#include <pgflume/error.hpp>

#include "common/flag_names.hpp"
#include "common/result_file.hpp"
#include "common/signal_handler.hpp"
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

int status_of(std::string_view name, const std::function<int()>& work) {
  try {
    return work();
  } catch (const stopped_by_signal& stop) {
    die_by(stop.number);
  } catch (const connect_error& cause) {
    set_result_error(cause);
    report(name, cause.what());
    return no_connection;
  } catch (const std::bad_alloc& cause) {
    set_result_error(cause);
    report(name, "out of memory");
  } catch (const std::exception& cause) {
    set_result_error(cause);
    try {
      report(name, with_flags(message_of(cause).view()));
    } catch (const std::bad_alloc&) {
      report(name, cause.what());
    }
  }
  return failure;
}

const char* ended_by(int signal_number) noexcept {
  switch (signal_number) {
    case SIGINT:
      return "ended by SIGINT";
    case SIGTERM:
      return "ended by SIGTERM";
    case SIGHUP:
      return "ended by SIGHUP";
    case SIGPIPE:
      return "the reader of the output left";
    default:
      return "ended by a signal";
  }
}

}  // namespace

void die_by(int signal_number) {
  if (signal_number == time_limit_signal) exit_out_of_time();
  write_result(128 + signal_number, ended_by(signal_number));
  std::signal(signal_number, SIG_DFL);
  unblock_signal(signal_number);  // It is blocked in its own handler.
  std::raise(signal_number);
  // A container's first process is immune to its own signals.
  std::_Exit(128 + signal_number);
}

int run_program(std::string_view name, const std::function<int()>& work) {
  reserve_standard_descriptors();
  // As errors from write(), these leave time to stop the query and clean up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const int status = status_of(name, work);
  // The status stays that of the work, which may have committed.
  if (const int problem = write_result(status); problem != 0) {
    std::cerr << name << ": warning: the run ended with status " << status
              << ", but its report cannot be written: " << std::strerror(problem) << '\n';
  }
  return status;
}

}  // namespace pgflume::tools
