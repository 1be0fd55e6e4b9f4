#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <utility>

#include <pgflume/error.hpp>
#include <pgflume/notification.hpp>

namespace pgflume::session {

/// Notifications received and not yet taken.
class notification_queue {
 public:
  /// Past the limit it throws, which closes the connection: dropping one would go unnoticed.
  void push(notification received) {
    constexpr std::size_t limit = std::size_t{64} << 20;
    bytes_ += size_of(received);
    if (bytes_ > limit) {
      throw connection_error{
          "the connection was closed with over 64 MiB of unread notifications: call "
          "wait_for_notification() or UNLISTEN"};
    }
    waiting_.push_back(std::move(received));
  }

  std::optional<notification> take() noexcept {
    if (waiting_.empty()) return std::nullopt;
    notification oldest = std::move(waiting_.front());
    waiting_.pop_front();
    bytes_ -= size_of(oldest);
    return oldest;
  }

  bool empty() const noexcept { return waiting_.empty(); }

 private:
  static std::size_t size_of(const notification& held) noexcept {
    return sizeof held + held.channel.size() + held.payload.size();
  }

  std::deque<notification> waiting_;
  std::size_t bytes_ = 0;
};

}  // namespace pgflume::session
