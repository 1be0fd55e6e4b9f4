#pragma once

#include <functional>
#include <stdexcept>
#include <string_view>

namespace pgflume::tools {

enum exit_status : int {
  success = 0,
  failure = 1,
  no_connection = 2,
  rows_rejected = 3,
  tables_differ = 4
};

/// The tool refuses what it was asked to do. The message says what to do instead.
class refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown to end the process by a signal, once the stack is unwound.
struct stopped_by_signal {
  int number;
};

/// Ends the process as the signal would have, so that a shell's loop stops too. The time limit's
/// signal ends it as a failure.
[[noreturn]] void die_by(int signal_number);

/// Prepares the process, runs `work`, reports what it throws, and gives the exit status:
/// that of `work`, if it returns. However it ends, it writes the result file, if one is open.
int run_program(std::string_view name, const std::function<int()>& work);

}  // namespace pgflume::tools
