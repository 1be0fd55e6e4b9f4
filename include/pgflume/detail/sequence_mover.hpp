#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/detail/api.hpp>
#include <pgflume/query.hpp>
#include <pgflume/result.hpp>

namespace pgflume::detail {

class engine;

/// A sequence that gives a column its values when an INSERT brings none.
struct column_sequence {
  std::string column;
  /// As it was called when it was found.
  std::string name;
  std::int64_t id = 0;
  std::int64_t step = 1;
  /// Its greatest value, or if it descends, its least.
  std::int64_t end = 0;
  std::int64_t cache = 1;
};

/// The sequences that are to pass the values in one table.
struct sequence_moves {
  oid table_id = 0;
  /// Quoted, with its schema.
  std::string table{};
  std::vector<column_sequence> sequences{};
  /// Leaves the session's currval() and lastval() as they are.
  bool keeps_currval = true;
  /// Statements to run first in each transaction or savepoint.
  std::vector<query> setup{};
  /// For all the moves, counted from when the mover is made.
  std::optional<std::chrono::milliseconds> timeout{};
};

/// Moves sequences past their columns' values, and never back, each in a transaction of its own or
/// under a savepoint in the caller's. What goes wrong becomes a warning. The mover does no I/O:
/// until `is_done()`, a driver runs `next()` for `purpose::several` and passes the results to
/// `take()`, and passes to `fail()` whatever any of that throws.
class PGFLUME_API sequence_mover {
 public:
  /// Has nothing to do.
  sequence_mover() = default;
  /// The connection must be ready, in the transaction that the steps will run in, if any.
  sequence_mover(std::shared_ptr<engine> driven, sequence_moves wanted);

  bool is_done() const noexcept { return at_ == wanted_.sequences.size(); }
  query next() const;
  /// False for a step that makes or undoes the savepoint, where a cancel would fail the caller's
  /// transaction, and for a rollback.
  bool may_cancel() const noexcept { return stage_ != stage::opening && stage_ != stage::undoing; }
  void take(const std::vector<result>& results);
  void fail(const std::exception_ptr& cause) noexcept;

  /// Throws the cause if the caller's transaction has failed or has ended with the connection.
  void check_transaction() const;
  /// One for each sequence that is or may be left behind, with the remedy.
  const std::vector<std::string>& warnings() const noexcept { return warnings_; }
  /// One for each sequence that has moved.
  const std::vector<std::string>& notes() const noexcept { return notes_; }
  const std::shared_ptr<engine>& driven() const noexcept { return driven_; }

 private:
  enum class stage { opening, naming, searching, searching_in_range, moving, committing, undoing };

  const column_sequence& sequence() const noexcept { return wanted_.sequences[at_]; }
  std::vector<query> statements() const;
  std::optional<std::chrono::milliseconds> time_for_step() const;
  void take_furthest(const std::vector<result>& results);
  void take_move(row_view moved);
  void warn_of(const std::exception_ptr& cause);
  void begin_sequence(std::size_t at) noexcept;
  void end_sequence() noexcept { stage_ = is_nested_ ? stage::undoing : stage::committing; }

  std::shared_ptr<engine> driven_;
  sequence_moves wanted_;
  std::chrono::steady_clock::time_point started_;
  std::size_t at_ = 0;
  stage stage_ = stage::naming;
  bool is_nested_ = false;
  bool may_move_ = false;
  bool has_retried_undoing_ = false;
  /// The value that the sequence must pass.
  std::string reached_;
  std::exception_ptr lost_transaction_;
  std::vector<std::string> warnings_;
  std::vector<std::string> notes_;
};

}  // namespace pgflume::detail
