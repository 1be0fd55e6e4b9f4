#pragma once

#include <string>
#include <vector>

#include <pgflume/detail/load_buffer.hpp>

#include "load/table_columns.hpp"

// How the values given to `copy_in` travel, column by column.
namespace pgflume::transfer {

/// With only the columns that the rows fill.
struct copy_in_table : table_description {
  /// The type that reads a column's text: its own, or for an array of a domain that of the base.
  oid text_type_of(const format::table_column& column) const {
    const oid base = catalog.built_in_base_of(column.type);
    return base != 0 ? base : column.type;
  }

  client::type_catalog catalog{};
};

/// The columns that are `wanted`, or else all that are not generated. Throws `usage_error` for one
/// that the table lacks.
copy_in_table read_table(const result& found, const std::vector<std::string>& wanted);

// One a column. Both throw `type_error` where the number or a type does not suit.
std::vector<detail::field_plan> plan_values(const copy_in_table& table,
                                            const std::vector<detail::sent_type>& types);
std::vector<detail::field_plan> plan_views(const copy_in_table& table, const column_list& source);

}  // namespace pgflume::transfer
