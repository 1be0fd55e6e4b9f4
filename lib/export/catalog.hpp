#pragma once

#include <string>
#include <vector>

#include <pgflume/connection.hpp>
#include <pgflume/format_options.hpp>

#include "client/type_catalog.hpp"
#include "jobs/work_meter.hpp"

// What a job must ask the server before it starts.
namespace pgflume::transfer {

/// Throws `usage_error` for anything but one statement that returns a result.
column_list describe_result(connection& db, const query& statement);

struct described_query {
  column_list columns;
  /// As `format_type()` prints them.
  std::vector<std::string> type_names{};
};

struct described_queries {
  std::vector<described_query> each;
  client::type_catalog types;
};

/// The same for each, with one look-up for all their types.
described_queries describe_all(connection& db, const std::vector<query>& statements,
                               file_format format, detail::job_state& job);

std::string encoding_of(const connection& db);
types::session_settings read_settings(connection& db);

/// The name of a table or view, quoted and with its schema.
std::string identify_table(connection& db, std::string_view name);

/// Makes the transaction that has just begun, as REPEATABLE READ, see this exported snapshot.
/// Throws `usage_error` if it is malformed or gone.
void import_snapshot(connection& db, const std::string& snapshot);
/// The same, but false if it is gone. The transaction is then aborted.
bool try_import_snapshot(connection& db, const std::string& snapshot);

}  // namespace pgflume::transfer
