#pragma once

#include <utility>

#include <pgflume/detail/asio/transaction_jobs.hpp>

namespace pgflume {

/// As `savepoint`. Dropped without a release, it rolls back in the background, ahead of the
/// connection's next operation.
class async_savepoint {
 public:
  async_savepoint() = default;

  /// Both complete with `(std::exception_ptr)`.
  template <class Token>
  auto async_release(Token&& token) {
    return guard_.start<detail::keep_job>(std::forward<Token>(token));
  }
  template <class Token>
  auto async_rollback(Token&& token) {
    return guard_.start<detail::undo_job>(std::forward<Token>(token));
  }

 private:
  friend detail::access;
  explicit async_savepoint(detail::async_guard guard) noexcept : guard_(std::move(guard)) {}

  detail::async_guard guard_;
};

/// As `transaction`, with the same errors. Dropped without a commit, it rolls back in the
/// background, ahead of the connection's next operation.
class async_transaction {
 public:
  async_transaction() = default;

  /// Both complete with `(std::exception_ptr)`.
  template <class Token>
  auto async_commit(Token&& token) {
    return guard_.start<detail::keep_job>(std::forward<Token>(token));
  }
  template <class Token>
  auto async_rollback(Token&& token) {
    return guard_.start<detail::undo_job>(std::forward<Token>(token));
  }

  /// Completes with `(std::exception_ptr, async_savepoint)`.
  template <class Token>
  auto async_begin_savepoint(Token&& token) {
    return guard_.start<detail::begin_job<async_savepoint>>(std::forward<Token>(token));
  }

 private:
  friend detail::access;
  explicit async_transaction(detail::async_guard guard) noexcept : guard_(std::move(guard)) {}
  friend detail::ending how_ended(const async_transaction& work) noexcept {
    return work.guard_.how_ended();
  }

  detail::async_guard guard_;
};

}  // namespace pgflume
