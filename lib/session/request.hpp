#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/detail/query_state.hpp>
#include <pgflume/detail/row_formats.hpp>
#include <pgflume/detail/step.hpp>

#include "wire/write_buffer.hpp"

namespace pgflume::session {

using detail::purpose;

/// How a cursor's name starts, and no prepared statement's.
inline constexpr std::string_view portal_prefix = "pgflume_cursor_";

enum class cache_use { none, parses, reuses };

/// Borrows, and is needed only while the exchange starts.
struct request {
  purpose goal;
  const detail::query_state& query;
  detail::row_formats typed_formats{};
  /// The prepared statement to run or to make.
  std::string_view statement{};
  /// Prepared statements and cursors that nobody holds any more.
  std::span<const std::string> closing{};
  /// Describe or bind under a savepoint. After an error, `undo_spared_sql` revives the transaction.
  bool spares_transaction = false;
  /// Of `statement`.
  cache_use cached = cache_use::none;
  /// For the result's columns.
  std::shared_ptr<const detail::user_types> user_types{};
};

inline constexpr const char* undo_spared_sql =
    "rollback to savepoint pgflume_probe; release savepoint pgflume_probe";

/// What the server owes for the messages sent, in order. An error skips ahead to `ready`.
enum class reply {
  closed,
  parsed,
  parameters_described,
  bound,
  own_bound,  ///< That of the request's own statement, which has not run before this.
  described,
  described_for_nothing,  ///< It comes with the parameters' types.
  described_if_any,       ///< The simple protocol has no NoData.
  completed,              ///< Rows, then CommandComplete.
  completed_for_nothing,  ///< A savepoint of our own.
  many_completed,         ///< Any number of statements.
  copy_started,
  copy_in_started,
  copy_out_ended,
  copy_in_refused,
  notified,
  ready,
};

/// What the machine must remember of a request.
struct plan {
  purpose goal = purpose::execute;
  std::vector<reply> replies;
  /// How many preceding statements have yet to complete.
  std::size_t preceding = 0;
  /// How many there were, if they are all that the request runs.
  std::size_t several = 0;
  /// These become `preceding` when the request's own statement has completed.
  std::size_t following = 0;
  /// Not empty if the statement is described before these are bound, to count its columns.
  std::vector<wire_format> formats_to_count;
  /// For a pipeline: the statement, and what is still to be parsed with the first types.
  std::string statement;
  std::string unparsed_sql;
  std::vector<wire_format> formats_to_bind;
  std::shared_ptr<const detail::user_types> user_types;
  bool wants_rows = false;
  bool has_row_limit = false;
  /// The columns are announced after the Bind, whose failure may bring another try.
  bool may_be_stale = false;
};

/// Throws `usage_error`, for a place where their names cannot be checked.
void refuse_named_composites(const detail::parameter_list& parameters);

/// Writes the request's messages and fills in the plan.
void encode(const request& wanted, wire::write_buffer& out, plan& planned);

}  // namespace pgflume::session
