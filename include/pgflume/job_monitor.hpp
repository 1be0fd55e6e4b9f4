#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <version>
#ifdef __cpp_lib_format
#include <format>
#endif

#include <pgflume/detail/api.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/remedy.hpp>

namespace pgflume {
namespace detail {
class job_state;
}

/// What a job has done so far. The three times are summed over its connections.
struct job_stats {
  std::uint64_t rows = 0;
  /// Before any compression.
  std::uint64_t bytes = 0;
  /// The planner's estimate, where the job is for whole tables.
  std::optional<std::uint64_t> expected_rows{};
  std::chrono::nanoseconds elapsed{};
  std::chrono::nanoseconds waiting_for_server{};
  std::chrono::nanoseconds converting{};
  /// Writing the output, or reading the input.
  std::chrono::nanoseconds in_files{};
};

/// Lets other threads watch and stop one job, which it must outlive.
class PGFLUME_API job_monitor {
 public:
  /// Gets what the user should know, such as why a table was not split. Calls come from the job's
  /// threads, one at a time. A handler that needs no remedies may take a `std::string_view`.
  using warning_handler = std::function<void(message_view)>;

  /// `on_note` takes the routine messages, such as what a load detected. Without it, they go to
  /// `on_warning` too.
  explicit job_monitor(warning_handler on_warning = {}, warning_handler on_note = {});
  job_monitor(const job_monitor&) = delete;
  job_monitor& operator=(const job_monitor&) = delete;
  ~job_monitor();

  /// A copy of the figures so far.
  job_stats stats() const;
  /// Stops the job's queries, now or as soon as it starts. It then throws `cancelled_error`.
  /// A load that has begun to commit goes on, since stopping would leave its outcome in doubt.
  void cancel() noexcept;

 private:
  friend detail::access;
  std::unique_ptr<detail::job_state> state_;
};

}  // namespace pgflume

#ifdef __cpp_lib_format
/// A message is formatted as its text. This is not in remedy.hpp, which must stay quick to compile.
template <>
struct std::formatter<pgflume::message_view> : std::formatter<std::string_view> {};
#endif
