#pragma once

#include <string>
#include <vector>

#include <pgflume/detail/load_buffer.hpp>

#include "client/copy_in/table_columns.hpp"

// How the values given to `copy_in` and `load_rows` travel, column by column.
namespace pgflume::client {

/// The columns that are `wanted`, or else all that are not generated. Throws `usage_error` for one
/// that the table lacks.
table_description with_columns(const table_description& whole,
                               const std::vector<std::string>& wanted);

// One a column. Both throw `type_error` where the number or a type does not suit.
std::vector<detail::field_plan> plan_values(const table_description& table,
                                            const std::vector<detail::sent_type>& types);
std::vector<detail::field_plan> plan_views(const table_description& table,
                                           const column_list& source);

/// Throws `usage_error` for a client encoding in which a character can hide a backslash.
void check_text_can_be_escaped(const std::string& encoding);

}  // namespace pgflume::client
