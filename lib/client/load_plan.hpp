#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <pgflume/detail/load_buffer.hpp>

namespace pgflume::client {

/// A column that a load fills.
struct load_target {
  std::string name;
  /// Under any domains.
  oid type = 0;
  std::string type_name;
  bool is_enum = false;
  bool has_binary_input = false;
  /// What reads its text: `type`, or for an array of a domain the array of the base type.
  oid base = 0;
};

struct load_table {
  /// Quoted, with its schema.
  std::string identity;
  std::vector<load_target> columns;
};

query table_lookup(std::string_view table);

/// The columns that are `wanted`, or else all that are not generated. Throws `usage_error` for one
/// that the table lacks.
load_table read_table(const result& found, const std::vector<std::string>& wanted);

// One a column. Both throw `type_error` where the number or a type does not suit.
std::vector<detail::field_plan> plan_values(const load_table& table,
                                            const std::vector<detail::sent_type>& types);
std::vector<detail::field_plan> plan_views(const load_table& table, const column_list& source);

}  // namespace pgflume::client
