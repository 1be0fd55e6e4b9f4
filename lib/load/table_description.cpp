#include "load/table_description.hpp"

#include <algorithm>

#include <pgflume/error.hpp>
#include <pgflume/identifier.hpp>

#include "base/copy_format.hpp"
#include "load/merge/sql_text.hpp"

namespace pgflume::transfer {

std::vector<std::string> names_of(const std::vector<format::table_column>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const format::table_column& each : columns) names.push_back(each.name);
  return names;
}

std::string table_description::probe_sql() const {
  return "select " + quoted_list(names_of(columns)) + " from only " + identity;
}

void table_description::confirm(const column_list& probed) const {
  if (std::ranges::equal(columns, probed, {}, &format::table_column::type, &column::type_oid))
    return;
  throw type_error{"the columns of " + identity + " were altered as the load started"};
}

std::string copy_command::sql() const {
  std::string text = "copy " + table;
  if (!columns.empty()) text += " (" + quoted_list(columns) + ')';
  text += format == wire_format::binary ? " from stdin (format binary" : " from stdin (format text";
  if (freezes) text += ", freeze";
  if (!encoding.empty()) text += ", encoding " + quote_identifier(encoding);
  text += ')';
  if (!condition.empty()) text += " where " + condition;
  return text;
}

std::string_view copy_command::header() const noexcept {
  return format == wire_format::binary ? plain_binary_header : "";
}

std::string_view copy_command::trailer() const noexcept {
  return format == wire_format::binary ? binary_trailer : "";
}

}  // namespace pgflume::transfer
