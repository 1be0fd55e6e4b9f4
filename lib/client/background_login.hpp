// A login on a thread of its own, since libpq cannot be told when to give up.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <utility>

#include "base/thread_waiter.hpp"
#include "client/engine.hpp"
#include "io/background.hpp"

namespace pgflume::detail {

/// Its last owner may be the thread, which then closes a connection that nobody waits for.
struct background_login {
  /// After the end: gives the connection, or throws the failure.
  std::shared_ptr<engine> take() {
    if (failure) std::rethrow_exception(std::exchange(failure, nullptr));
    return std::move(made);
  }

  std::shared_ptr<engine> made;
  std::exception_ptr failure;
  std::atomic<bool> has_ended = false;
  thread_waiter waiter;
};

/// Calls `work` with the login's `made`, which starts as `lent`. An event loop learns of the end
/// through `signal`.
template <class Work>
std::shared_ptr<background_login> start_login(Work work, std::shared_ptr<io::wakeup> signal = {},
                                              std::shared_ptr<engine> lent = {}) {
  auto login = std::make_shared<background_login>();
  login->made = std::move(lent);
  io::run_login_in_background([login, work = std::move(work), signal = std::move(signal)] {
    try {
      work(login->made);
    } catch (...) {
      login->failure = std::current_exception();
    }
    login->has_ended = true;
    signal ? signal->signal() : login->waiter.wake();
  });
  return login;
}

}  // namespace pgflume::detail
