#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <type_traits>

#include <pgflume/detail/api.hpp>
#include <pgflume/error.hpp>
#include <pgflume/transaction.hpp>

namespace pgflume {

/// How `transact` begins each transaction, and how long it keeps trying.
struct transact_options {
  isolation_level isolation = isolation_level::session_default;
  access_mode access = access_mode::session_default;
  /// The most runs, the first included.
  int attempts = 10;
  /// A pause is random, up to a bound that starts here and doubles until it is `longest_pause`.
  std::chrono::milliseconds first_pause{5};
  std::chrono::milliseconds longest_pause{500};
};

namespace detail {

/// How long to wait before the next run. Nothing if this error is to pass on.
PGFLUME_API std::optional<std::chrono::microseconds> pause_before_retry(
    const server_error& failure, int runs, const transact_options& options);
PGFLUME_API void sleep_for(std::chrono::microseconds pause);

/// The work may take the guard, to make savepoints.
template <class Work, class Guard>
decltype(auto) call_work(Work& work, Guard& guard) {
  if constexpr (std::is_invocable_v<Work&>) {
    return std::invoke(work);
  } else {
    return std::invoke(work, guard);
  }
}

}  // namespace detail

/// Runs `work` in a transaction, commits, and returns what it returned. After a serialization
/// failure or a deadlock, it rolls back and runs all of `work` again. Any other error passes on,
/// and so does a `commit_unknown_error`, since that work may have been committed. `work` takes
/// nothing, or the `transaction`. It may commit or roll back itself, and once it has committed it
/// never runs again.
template <class Work>
auto transact(connection& db, Work&& work, const transact_options& options = {}) {
  for (int runs = 1;; ++runs) {
    std::optional<std::chrono::microseconds> pause;
    {
      transaction guard{db, {options.isolation, options.access}};
      const auto finish = [&] {
        if (how_ended(guard) == detail::ending::none) guard.commit();
      };
      try {
        if constexpr (std::is_void_v<decltype(detail::call_work(work, guard))>) {
          detail::call_work(work, guard);
          return finish();
        } else {
          auto outcome = detail::call_work(work, guard);
          finish();
          return outcome;
        }
      } catch (const server_error& failure) {
        pause = detail::pause_before_retry(failure, runs, options);
        if (!pause || how_ended(guard) == detail::ending::kept) throw;
      }
    }
    detail::sleep_for(*pause);
  }
}

}  // namespace pgflume
