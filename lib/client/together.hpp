#pragma once

#include <optional>
#include <vector>

#include <pgflume/connection.hpp>
#include <pgflume/transaction.hpp>

// Several statements of the library's own in one round trip. An error skips those after it.
namespace pgflume::client {

/// `last`, which then runs after these. Their results are in `exchange::preceding_results()`.
query preceded_by(const std::vector<query>& first, query last);

/// One result for each, in text. There must be at least one.
std::vector<result> fetch_together(connection& db, std::vector<query> statements);

/// The same, as the first statements of a new transaction, whose guard is put in `begun`.
std::vector<result> begin_with(connection& db, const transaction_options& options,
                               std::vector<query> statements, std::optional<transaction>& begun);

}  // namespace pgflume::client
