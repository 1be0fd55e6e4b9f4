#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include <pgflume/detail/api.hpp>
#include <pgflume/error.hpp>
#include <pgflume/pool_options.hpp>

namespace pgflume::detail {

class engine;
using pool_hook = std::function<void(connection&)>;

// Both block while they run the hook, and throw what it throws.
/// Also notes what every lease is to start with. The hook may be empty.
PGFLUME_API void set_up_session(const std::shared_ptr<engine>& made, const pool_hook& on_connect,
                                lease_reset reset);
PGFLUME_API void start_lease(const std::shared_ptr<engine>& ready, const pool_hook& on_acquire);

/// Runs a pool's hooks. They may be on threads of their own, and what they refer to may go with the
/// pool, so its end waits for them.
class pool_hooks {
 public:
  explicit pool_hooks(const pool_options& options)
      : on_connect_(options.on_connect), on_acquire_(options.on_acquire), reset_(options.reset) {}

  void on_connect(const std::shared_ptr<engine>& made) {
    const std::shared_lock lock = enter();
    set_up_session(made, on_connect_, reset_);
  }
  void on_acquire(const std::shared_ptr<engine>& ready) {
    const std::shared_lock lock = enter();
    start_lease(ready, on_acquire_);
  }
  /// Waits for those that are running.
  void close() {
    const std::lock_guard lock{mutex_};
    on_connect_ = on_acquire_ = nullptr;
    is_closed_ = true;
  }

 private:
  std::shared_lock<std::shared_mutex> enter() {
    std::shared_lock lock{mutex_};
    if (is_closed_) throw connect_error{"the connection pool has been destroyed"};
    return lock;
  }

  std::shared_mutex mutex_;
  pool_hook on_connect_;
  pool_hook on_acquire_;
  lease_reset reset_;
  bool is_closed_ = false;
};

}  // namespace pgflume::detail
