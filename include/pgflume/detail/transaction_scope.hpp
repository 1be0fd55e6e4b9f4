#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <pgflume/detail/api.hpp>
#include <pgflume/transaction_options.hpp>

namespace pgflume::detail {

class engine;

/// What a guard's own call has done.
enum class ending { none, kept, undone, in_doubt };

/// What a transaction's or a savepoint's guard knows, for either driver: which SQL opens and ends
/// it, and whether it is still open. It runs nothing itself.
class PGFLUME_API transaction_scope {
 public:
  transaction_scope() = default;
  /// Throws `usage_error` if the connection is in a transaction already.
  transaction_scope(std::shared_ptr<engine> driven, const transaction_options& options);
  /// A savepoint in this transaction. Throws `usage_error` if that has ended.
  transaction_scope nested() const;

  const std::string& opening_sql() const noexcept { return opening_sql_; }
  /// A BEGIN that takes a snapshot is followed by a second statement.
  bool opens_by_script() const noexcept { return opens_by_script_; }
  /// Call when `opening_sql()` has run.
  void opened();

  /// Throws `usage_error` if the scope has ended, and `connection_error` if its connection has:
  /// `commit_unknown_error` if that was during the commit.
  std::string keeping_sql() const;
  /// Nothing if there is nothing left to undo.
  std::optional<std::string> undoing_sql() const;
  /// Call when a commit got no answer.
  void note_doubt() noexcept { ending_ = ending::in_doubt; }
  /// Call when either has run. Also ends the savepoints made after this one.
  void ended(ending how) noexcept;
  ending how_ended() const noexcept { return ending_; }

  bool is_savepoint() const noexcept { return level_ > 0; }
  /// Throws `usage_error` for a moved-from scope.
  const std::shared_ptr<engine>& driven() const;

 private:
  struct shared;
  bool is_open() const noexcept;
  std::string savepoint_name() const;

  std::shared_ptr<shared> transaction_;
  std::string opening_sql_;
  bool opens_by_script_ = false;
  std::uint64_t level_ = 0;
  ending ending_ = ending::none;
};

}  // namespace pgflume::detail
