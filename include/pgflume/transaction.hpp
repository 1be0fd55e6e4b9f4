#pragma once

#include <utility>

#include <pgflume/detail/api.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/transaction_scope.hpp>
#include <pgflume/transaction_options.hpp>

namespace pgflume {

class connection;

/// Begins a transaction, and rolls it back unless it is committed. Queries go through the
/// connection as always. For the connection's thread. SQL that would end the transaction, such as
/// COMMIT, is refused with a `usage_error`.
class PGFLUME_API transaction {
 public:
  /// Throws `usage_error` inside another transaction.
  [[nodiscard]] explicit transaction(connection& db, const transaction_options& options = {});
  transaction(transaction&&) noexcept = default;
  transaction& operator=(transaction&&) = delete;
  /// If the rollback cannot run, as under an open range, this closes the connection instead.
  ~transaction();

  /// Returns only if the server committed. Throws `rolled_back_error` if an earlier error had
  /// failed the transaction, `server_error` if the commit itself failed, and `commit_unknown_error`
  /// if the connection was lost meanwhile. It keeps the work of savepoints that are still open.
  void commit();
  /// Does nothing if the transaction has ended.
  void rollback();

 private:
  friend class savepoint;
  friend detail::access;
  explicit transaction(detail::transaction_scope opened) noexcept : scope_(std::move(opened)) {}
  friend detail::ending how_ended(const transaction& guard) noexcept {
    return guard.scope_.how_ended();
  }

  detail::transaction_scope scope_;
};

/// Marks a point in a transaction, and rolls back to it unless it is released. That also recovers
/// from an error after it. For the connection's thread. Its calls throw as a query does.
class PGFLUME_API savepoint {
 public:
  [[nodiscard]] explicit savepoint(transaction& within);
  savepoint(savepoint&&) noexcept = default;
  savepoint& operator=(savepoint&&) = delete;
  ~savepoint();

  /// Keeps the work since the savepoint, as part of the transaction, with that of later savepoints
  /// that are still open. Both end later savepoints too.
  void release();
  void rollback();

 private:
  detail::transaction_scope scope_;
};

}  // namespace pgflume
