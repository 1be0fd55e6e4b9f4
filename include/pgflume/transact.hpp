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
  /// With a pool: how long each run may wait for its lease.
  std::optional<std::chrono::milliseconds> acquire_timeout{};
};

namespace detail {

/// Decides, for either API, whether work that has failed is to run again, and when.
class PGFLUME_API retry_policy {
 public:
  explicit retry_policy(const transact_options& options) noexcept : options_(options) {}

  transaction_options transaction() const noexcept { return {options_.isolation, options_.access}; }
  /// Call with the guard of a run that has failed. Work that may have committed never runs again.
  void note(ending how) noexcept {
    may_have_committed_ |= how == ending::kept || how == ending::in_doubt;
  }
  /// These two count the run.
  bool allow(const error& failure) noexcept;
  bool allow_on_new_lease(const error& failure, bool is_connected) noexcept;
  /// How long to wait before the next run.
  std::chrono::microseconds pause() const;

 private:
  transact_options options_;
  int runs_ = 0;
  bool may_have_committed_ = false;
  bool has_lost_link_ = false;
};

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

template <class Work, class Connection, class Guard>
decltype(auto) call_work(Work& work, Connection& db, Guard& guard) {
  if constexpr (std::is_invocable_v<Work&, Connection&>) {
    return std::invoke(work, db);
  } else {
    return std::invoke(work, db, guard);
  }
}

template <class Work, class Guard>
concept plain_work = std::is_invocable_v<Work&> || std::is_invocable_v<Work&, Guard&>;
template <class Work, class Connection, class Guard>
concept pooled_work =
    std::is_invocable_v<Work&, Connection&> || std::is_invocable_v<Work&, Connection&, Guard&>;

/// Unless the work has ended the transaction itself. A commit in doubt throws again.
inline bool needs_commit(ending how) noexcept {
  return how == ending::none || how == ending::in_doubt;
}

template <class Work>
auto run_transaction(connection& db, const Work& work, retry_policy& retries) {
  transaction guard{db, retries.transaction()};
  try {
    if constexpr (std::is_void_v<decltype(work(guard))>) {
      work(guard);
      if (needs_commit(how_ended(guard))) guard.commit();
    } else {
      auto outcome = work(guard);
      if (needs_commit(how_ended(guard))) guard.commit();
      return outcome;
    }
  } catch (...) {
    retries.note(how_ended(guard));
    throw;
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
  static_assert(detail::plain_work<Work, transaction>,
                "pgflume: the work of transact(db, work) takes nothing, or the guard: write "
                "[&] { ... } or [&](pgflume::transaction& guard) { ... }");
  if constexpr (detail::plain_work<Work, transaction>) {
    const auto run = [&](transaction& guard) { return detail::call_work(work, guard); };
    for (detail::retry_policy retries{options};; detail::sleep_for(retries.pause())) {
      try {
        return detail::run_transaction(db, run, retries);
      } catch (const error& failure) {
        if (!retries.allow(failure)) throw;
      }
    }
  }
}

}  // namespace pgflume
