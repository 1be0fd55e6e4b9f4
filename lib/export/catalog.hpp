#pragma once

#include <string>
#include <vector>

#include <pgflume/connection.hpp>

#include "types/type_table.hpp"

// What a job must ask the server before it starts.
namespace pgflume::transfer {

/// Throws `usage_error` for anything but one statement that returns a result.
column_list describe_result(connection& db, const query& statement);

std::string encoding_of(const connection& db);
types::session_settings read_settings(connection& db);

/// The name of a table or view, quoted and with its schema.
std::string identify_table(connection& db, std::string_view name);

/// As `format_type()` prints them.
std::vector<std::string> type_names(connection& db, const column_list& columns);

/// Makes the transaction that has just begun, as REPEATABLE READ, see this exported snapshot.
/// Throws `usage_error` if it is malformed or gone.
void import_snapshot(connection& db, const std::string& snapshot);
/// The same, but false if it is gone. The transaction is then aborted.
bool try_import_snapshot(connection& db, const std::string& snapshot);

}  // namespace pgflume::transfer
