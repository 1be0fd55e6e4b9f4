// Has the server work out columns from a record's fields, which reach it as data.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/query_tree.hpp"
#include "load/plan/merge/merge_sql.hpp"

namespace pgflume::load {

/// What an expression calls the input's name, unless a field has that name.
inline constexpr const char* file_name_operand = "filename";

/// Gives each column the table's own spelling of its name. Throws `usage_error`.
std::vector<computed_column> match_computed(std::vector<computed_column> given,
                                            const std::vector<format::table_column>& table);

std::vector<std::string> names_of(const std::vector<computed_column>& computed);
/// Gives each name in the expressions that may be a field's, once.
std::vector<std::string> operands_of(const std::vector<computed_column>& computed);

/// Puts the expression in brackets, so that it can stand among other SQL.
std::string enclosed(const computed_column& computed);
/// Gives a query of the expressions in which every field is NULL, for the server to parse.
std::string select_over_nulls(const std::vector<computed_column>& computed);

/// Throws `usage_error`, for the server's error about a statement that holds the expressions.
[[noreturn]] void refuse_expression(const server_error& cause);

/// Moves the target's computed columns to its constants, if all of them are such, and a COPY would
/// store the same rows as an INSERT. Any fault of an expression is left for the INSERT to report.
void fold_constants(target_session& session, load_target& target);

/// Any fault of an expression is left for the INSERT to report.
catalog::statement_dependence dependence_of(target_session& session,
                                            const std::vector<computed_column>& computed);

/// Gives a SELECT list of the computed columns over the layout's operands, if a COPY of its results
/// would store the same rows as an INSERT. That rules out subqueries and volatile expressions.
std::optional<std::string> values_for_copy(connection& db, const load_target& target,
                                           const format::input_layout& layout);

/// Gives the columns that a layout's records fill: those that it loads, then the computed ones.
std::vector<format::table_column> stored_columns(const format::input_layout& layout,
                                                 const load_target& target);

/// Gives the columns of a table that holds records as they are read, for CREATE TABLE.
std::string definition_as_read(const merge_sql& stored, const format::input_layout& layout);
/// Gives the query that makes staged rows of the records in such a table, `from`.
std::string select_computed(const merge_sql& stored, const format::input_layout& layout,
                            const std::string& from);

}  // namespace pgflume::load
