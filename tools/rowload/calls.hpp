#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/stop_watcher.hpp"
#include "rowload/options.hpp"

namespace pgflume::tools {

inline constexpr const char* program_name = "rowload";

/// Prints "rowload: words".
void say(const message_text& words);

/// Makes a request's call of the library, with its logins, messages and progress. While it lives,
/// a signal or the time limit cancels that call.
class library_calls {
 public:
  /// Connects. `request` must outlive it. `if_killed` is printed if a cancel is not heeded.
  library_calls(const load_request& request, const std::string& if_killed);

  refresh_summary load();
  std::vector<table_comparison> verify();

 private:
  connector target();
  connector source();

  const load_request& request_;
  job_monitor monitor_;
  refresh_options job_;
  std::optional<connection_source> target_;
  std::optional<connection_source> source_;
  table_choice tables_;
  std::optional<stop_watcher> watcher_;
};

}  // namespace pgflume::tools
