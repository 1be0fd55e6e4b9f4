// Writes the SQL that a text export puts around the user's statement and its columns.
#pragma once

#include <string>
#include <string_view>

#include <pgflume/export.hpp>

#include "client/type_catalog.hpp"

namespace pgflume::exporter {

/// Selects `values` from a statement's rows, whose columns get `names`.
std::string select_around(std::string_view statement, const std::string& names,
                          const std::string& values);

/// SQL for what `to_json()` gives for the column `value`, or for the value's own text as a string
/// wherever that would lose something.
std::string exact_json_sql(const client::type_catalog& types, oid type, const std::string& value);

/// Throws `usage_error` for what the server's COPY cannot do.
void check_copy_can_run(const query& statement, const export_options& options);

/// `COPY (statement) TO STDOUT`, with all the options but the header.
query copy_statement(const query& statement, const format_options& options);

}  // namespace pgflume::exporter
