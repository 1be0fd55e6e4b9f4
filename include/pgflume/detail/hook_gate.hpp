#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include <pgflume/detail/lease_reset.hpp>
#include <pgflume/error.hpp>

namespace pgflume::detail {

/// A hook runs on its login's thread, and what it refers to may go with the pool.
class hook_gate {
 public:
  explicit hook_gate(std::function<void(connection&)> hook) noexcept : hook_(std::move(hook)) {}

  void run(const std::shared_ptr<engine>& made) {
    const std::shared_lock lock{mutex_};
    if (is_closed_) throw connect_error{"the connection pool has been destroyed"};
    run_hook(made, hook_);
  }
  /// Waits for those that are running.
  void close() {
    const std::lock_guard lock{mutex_};
    hook_ = nullptr;
    is_closed_ = true;
  }

 private:
  std::shared_mutex mutex_;
  std::function<void(connection&)> hook_;
  bool is_closed_ = false;
};

}  // namespace pgflume::detail
