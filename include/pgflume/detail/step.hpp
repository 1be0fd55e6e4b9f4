#pragma once

#include <cstdint>
#include <string_view>

namespace pgflume::detail {

/// What an exchange with the server is for.
enum class purpose {
  read_rows,           ///< Run the statement and deliver its rows.
  read_field,          ///< Run it and deliver its one column in pieces.
  execute,             ///< Run it and drop them.
  commit,              ///< The same, where a rollback or a lost connection has its own error.
  describe,            ///< Only learn its columns.
  prepare,             ///< Describe it, and keep it under a name.
  script,              ///< Run several statements.
  several,             ///< Run only its preceding statements.
  pipeline,            ///< Run it for each parameter set that follows.
  copy_out,            ///< Run a COPY TO STDOUT, and deliver batches of CopyData.
  copy_in,             ///< Run a COPY FROM STDIN on the data that follows.
  await_notification,  ///< Send nothing.
  reset,               ///< Run a pool's own script, or several statements, which no handler sees.
};

/// When a statement that delivers rows commits, unless the caller has a transaction open.
enum class commit_point : std::uint8_t {
  /// As it ends on the server, whatever becomes of its rows. This takes one round trip.
  with_statement,
  /// Once the caller has taken its last row, so that leaving early undoes it.
  after_last_row,
  /// The same for a range, which can be dropped without a word, so the server is asked whether
  /// that undid a write.
  after_range,
  /// A SELECT commits `with_statement`, and any other statement `after_last_row`.
  after_last_row_unless_select,
};

/// How far an exchange has come. Only the engine says `preceded`, to its exchange.
enum class progress { described, rows, wants_data, done, must_wait, preceded };

/// The next bytes of a row's only field. Every row has at least one piece.
struct field_piece {
  std::uint64_t row = 0;
  bool is_null = false;
  std::string_view bytes{};
};

}  // namespace pgflume::detail
