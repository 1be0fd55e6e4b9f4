#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/detail/query_state.hpp>
#include <pgflume/detail/step.hpp>

#include "wire/write_buffer.hpp"

namespace pgflume::session {

using detail::purpose;

/// Borrows, and is needed only while the exchange starts.
struct request {
  purpose goal;
  const detail::query_state& query;
  /// What a typed call wants, one format a column. The query's own formats override it.
  std::span<const wire_format> typed_formats{};
  /// The prepared statement to run or to make.
  std::string_view statement{};
  /// Prepared statements that nobody holds any more.
  std::span<const std::string> closing{};
  /// Describe under a savepoint. After an error, `undo_spared_sql` revives the transaction.
  bool spares_transaction = false;
};

inline constexpr const char* undo_spared_sql =
    "rollback to savepoint pgflume_probe; release savepoint pgflume_probe";

/// What the server owes for the messages sent, in order. An error skips ahead to `ready`.
enum class reply {
  closed,
  parsed,
  parameters_described,
  bound,
  described,
  described_if_any,  ///< The simple protocol has no NoData.
  completed,         ///< Rows, then CommandComplete.
  many_completed,    ///< Any number of statements, whose rows are dropped.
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
  /// These become `preceding` when the request's own statement has completed.
  std::size_t following = 0;
  /// Not empty if the statement is described before these are bound, to count its columns.
  std::vector<wire_format> formats_to_count;
  /// For a pipeline: the statement, and what is still to be parsed with the first types.
  std::string statement;
  std::string unparsed_sql;
};

/// Writes the request's messages and fills in the plan.
void encode(const request& wanted, wire::write_buffer& out, plan& planned);

}  // namespace pgflume::session
