#pragma once

#include <string>
#include <vector>

#include <pgflume/detail/load_buffer.hpp>

#include "client/copy_in/table_columns.hpp"

// How the values given to `copy_in` travel, column by column.
namespace pgflume::client {

/// The columns that are `wanted`, or else all that are not generated. Throws `usage_error` for one
/// that the table lacks.
table_description read_table(const result& found, const std::vector<std::string>& wanted);

// One a column. Both throw `type_error` where the number or a type does not suit.
std::vector<detail::field_plan> plan_values(const table_description& table,
                                            const std::vector<detail::sent_type>& types);
std::vector<detail::field_plan> plan_views(const table_description& table,
                                           const column_list& source);

}  // namespace pgflume::client
