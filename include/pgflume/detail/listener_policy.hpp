#pragma once

#include <chrono>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/detail/api.hpp>
#include <pgflume/listener_event.hpp>
#include <pgflume/listener_options.hpp>
#include <pgflume/query.hpp>

namespace pgflume::detail {

enum class listener_step { connect, listen, wait, check, pause };

/// Decides what a listener does next and what its caller is told. It does no I/O: a driver takes
/// `step()` and reports how that ended. A step that is not reported is simply taken again.
class PGFLUME_API listener_policy {
 public:
  /// Throws `usage_error` for no channel, a bad name or a time that is not positive.
  listener_policy(std::string conninfo, const std::vector<std::string>& channels,
                  listener_options options);

  listener_step step() const noexcept { return step_; }
  /// For `connect`.
  const std::string& conninfo() const noexcept { return conninfo_; }
  const connection_options& connecting() const noexcept { return options_.connection; }
  /// For `listen` and `check`.
  query script() const;
  /// For `wait` and `pause`.
  std::chrono::milliseconds time_left() const noexcept;

  /// The step has succeeded. Only `wait` may have received something.
  std::optional<listener_event> succeeded(std::optional<notification> received = {});
  /// The step has thrown, and the driver has closed the connection. Rethrows what is no
  /// `pgflume::error`, such as `std::bad_alloc`.
  listener_event failed(const std::exception_ptr& failure);
  /// The driver has closed the connection because it was asked to stop.
  void stopped() noexcept { step_ = listener_step::connect; }

 private:
  void begin(listener_step timed, std::chrono::milliseconds length) noexcept;

  std::string conninfo_;
  listener_options options_;
  std::string listen_sql_;
  listener_step step_ = listener_step::connect;
  std::chrono::steady_clock::time_point step_end_;
  std::chrono::milliseconds pause_bound_{};
};

}  // namespace pgflume::detail
