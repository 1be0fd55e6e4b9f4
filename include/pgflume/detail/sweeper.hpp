#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include <pgflume/detail/api.hpp>

namespace pgflume::detail {

/// Does some work again and again, on a thread of its own.
class PGFLUME_API sweeper {
 public:
  /// The work must not throw.
  sweeper(std::chrono::milliseconds interval, std::function<void()> work);
  sweeper(const sweeper&) = delete;
  sweeper& operator=(const sweeper&) = delete;
  ~sweeper();

  /// Waits for the thread to end.
  void stop() noexcept;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace pgflume::detail
