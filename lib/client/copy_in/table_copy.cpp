#include "client/copy_in/table_copy.hpp"

#include "base/copy_format.hpp"
#include "base/sql_text.hpp"

namespace pgflume::client {

std::string table_copy::sql() const {
  std::string text = "copy " + table;
  if (!columns.empty()) text += " (" + quoted_list(columns) + ')';
  text += format == wire_format::binary ? " from stdin (format binary" : " from stdin (format text";
  if (freezes) text += ", freeze";
  if (!encoding.empty()) text += ", encoding " + quote_identifier(encoding);
  text += ')';
  if (!condition.empty()) text += " where " + condition;
  return text;
}

void table_copy::add(detail::exchange& running, std::string_view rows) {
  if (format == wire_format::binary && !has_begun) running.add_copy_data(plain_binary_header);
  has_begun = true;
  running.add_copy_data(rows);
}

void table_copy::end(detail::exchange& running) {
  if (format == wire_format::binary) add(running, binary_trailer);
  running.advance();  // A cancel or a timeout that is already due must not be outrun.
  running.end_data();
}

}  // namespace pgflume::client
