#pragma once

#include <chrono>
#include <exception>
#include <string>

#include <pgflume/notification.hpp>

namespace pgflume {

/// What has happened to a listener.
enum class listener_event_kind {
  /// Every channel is listened to, for the first time or again. What was sent before is lost.
  listening,
  /// A notification has come.
  notified,
  /// The connection broke, or could not be made. The listener pauses and tries again.
  failed
};

/// What `listener::next` gives.
struct listener_event {
  listener_event_kind kind = listener_event_kind::listening;
  /// For `notified`.
  notification received{};
  /// For `failed`: the `pgflume::error`, its message, and the time until the next attempt.
  std::exception_ptr error{};
  std::string reason{};
  std::chrono::milliseconds pause{};
};

}  // namespace pgflume
