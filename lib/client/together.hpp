#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <pgflume/connection.hpp>
#include <pgflume/transaction.hpp>

// Several statements of the library's own in one round trip. An error skips those after it.
namespace pgflume::client {

/// `last`, which then runs after these. Their results are in `exchange::preceding_results()`.
query preceded_by(const std::vector<query>& first, query last);

/// `first`, after whose last row these run. An error in one of them is thrown as if it were its
/// own.
query followed_by(query first, const std::vector<query>& last);

/// A statement to precede or follow another. `take` gets its result even if a later one fails, and
/// must throw nothing but `bad_alloc`.
query on_result(query statement, std::function<void(const result&)> take);

/// A statement that may end a transaction although a guard holds it.
query for_guard(query statement);

/// One result for each, in text. There must be at least one.
std::vector<result> fetch_together(connection& db, std::vector<query> statements);

/// The same, as the first statements of a new transaction, whose guard is put in `begun`.
std::vector<result> begin_with(connection& db, const transaction_options& options,
                               std::vector<query> statements, std::optional<transaction>& begun);

/// The same for any request: `send` is given the BEGIN, and must put it first.
void begin_in(connection& db, const transaction_options& options,
              const std::function<void(const query&)>& send, std::optional<transaction>& begun);

}  // namespace pgflume::client
