#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/detail/query_state.hpp>
#include <pgflume/detail/row_formats.hpp>
#include <pgflume/detail/step.hpp>

#include "session/sql_shape.hpp"
#include "wire/write_buffer.hpp"

namespace pgflume::session {

using detail::purpose;

/// How a cursor's name starts, and no prepared statement's.
inline constexpr std::string_view portal_prefix = "pgflume_cursor_";

enum class cache_use { none, parses, reuses };

/// What the caller does with a request's rows.
struct row_use {
  detail::commit_point commits = detail::commit_point::with_statement;
  /// A statement that returns no result does not suit the call, which must learn of that in time.
  bool needs_columns = false;
};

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
  row_use use{};
  /// For a cached statement whose last run had these formats: its columns, which need no Describe,
  /// since the server refuses to run it once they have changed.
  std::shared_ptr<const column_list> known_columns{};
};

/// A request that has to wait for others, and so cannot borrow.
struct held_request {
  explicit held_request(const request& wanted)
      : goal(wanted.goal), query(wanted.query), formats(wanted.typed_formats), use(wanted.use) {}
  request borrow() const {
    return {.goal = goal, .query = query, .typed_formats = formats, .use = use};
  }

  purpose goal;
  detail::query_state query;
  detail::row_formats formats;
  row_use use;
};

/// What the messages of a request depend on.
struct session_facts {
  bool is_idle = true;
  backslashes strings = backslashes::are_text;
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
  block_ended,  ///< All that comes for the Query that ends a transaction block of our own.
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
  /// A Flush stands in for the Sync, which is sent once the caller has taken the last row.
  bool holds_commit = false;
  bool needs_columns = false;
  /// The request runs between a BEGIN and a COMMIT of our own.
  bool has_own_block = false;
  /// It also runs under `range_savepoint_sql`.
  bool has_savepoint = false;
  /// A held statement is a CALL or a DO, which is taken to write.
  bool is_procedure = false;
};

/// After a cancel, only a savepoint keeps enough of a transaction to tell whether it had written.
inline constexpr const char* range_savepoint_sql = "savepoint pgflume_range";
/// Gives a row if it had.
inline constexpr const char* undo_range_sql =
    "rollback to pgflume_range; select where pg_catalog.txid_current_if_assigned() is not null; "
    "rollback";

/// As the Bind message gives them: none for text, one for all columns, or one for each.
std::span<const wire_format> formats_to_bind(const request& wanted);

/// Writes a statement of our own, and adds its replies to `replies`.
void encode_command(std::string_view sql, wire::write_buffer& out, std::vector<reply>& replies);

/// Throws `usage_error` for a parameter that the SQL has no placeholder for.
void refuse_unused_parameters(std::string_view sql, std::size_t count, backslashes strings);

/// Throws `usage_error`, for a place where their names cannot be checked.
void refuse_named_composites(const detail::parameter_list& parameters);

/// Writes the request's messages and fills in the plan.
void encode(const request& wanted, session_facts facts, wire::write_buffer& out, plan& planned);

}  // namespace pgflume::session
