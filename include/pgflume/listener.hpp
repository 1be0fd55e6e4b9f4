#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/connection.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/listener_policy.hpp>
#include <pgflume/listener_event.hpp>
#include <pgflume/listener_options.hpp>

namespace pgflume {

/// Receives notifications on a connection of its own, which it makes again after any failure. It
/// is for one thread at a time.
class PGFLUME_API listener {
 public:
  /// Connects only in `next`. The channels' names are exact. Throws `usage_error` if there are
  /// none, or for a bad name or option.
  listener(std::string_view conninfo, const std::vector<std::string>& channels,
           const listener_options& options = {});

  /// Waits for the next event. After a stop is requested, it closes the connection and gives
  /// nothing. A failure of the connection is an event, and no exception.
  std::optional<listener_event> next(const std::stop_token& stop = {});

 private:
  std::optional<notification> take_step(const std::stop_token& stop);

  detail::listener_policy policy_;
  std::optional<connection> db_;
};

}  // namespace pgflume
