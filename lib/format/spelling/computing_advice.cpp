// The usual expressions for spellings that have no rule.
#include <pgflume/identifier.hpp>

#include "base/ascii.hpp"
#include "base/remedy_text.hpp"
#include "base/reserved_words.hpp"
#include "format/spelling/column_rule.hpp"
#include "format/spelling/moment_spelling.hpp"
#include "types/binary_numeric.hpp"

namespace pgflume::format {
namespace {

namespace oids = detail::oids;

struct usual_way {
  /// What it takes for granted.
  std::string condition;
  /// With @ for the field.
  std::string sql;
};

usual_way for_count(std::string_view number) {
  ascii::take_sign(number);
  const std::size_t digits = ascii::take_digits(number).size();
  if (digits <= 5)
    return {"If it counts a spreadsheet's days",
            "date '1899-12-30' + @::float8 * interval '1 day'"};
  if (digits <= 11) return {"If it counts seconds since 1970", "to_timestamp(@::float8)"};
  if (digits <= 14)
    return {"If it counts milliseconds since 1970", "to_timestamp(@::numeric / 1e3)"};
  if (digits <= 17)
    return {"If it counts microseconds since 1970", "to_timestamp(@::numeric / 1e6)"};
  return {"If it counts nanoseconds since 1970", "to_timestamp(@::numeric / 1e9)"};
}

usual_way for_number(const table_column& column, std::string_view value) {
  const auto is_number = [](std::string_view text) {
    return types::numeric::read_number(ascii::trimmed(text)).has_value();
  };
  std::string whole;
  const bool is_integer = types::family_of(column.type) == types::family::integer;
  if (is_number(value)) {
    return is_integer && !read_whole_number(value, whole)
               ? usual_way{"To round it", "round(@::numeric)"}
               : usual_way{};
  }
  if (value.ends_with('%') && is_number(value.substr(0, value.size() - 1))) {
    return {"To drop the sign", "rtrim(@, '%')"};
  }
  const std::size_t space = value.find(' ');
  // A sign apart from its number, or a ledger's mark for one, is part of the value.
  if (space == value.npos || value.ends_with('-') || value.starts_with("- ") ||
      value.find("\u2212") != value.npos || ascii::is_among(value.substr(space + 1), {"cr", "dr"}))
    return {};
  if (is_number(value.substr(0, space)))
    return {"To drop what follows the number", "split_part(@, ' ', 1)"};
  return is_number(value.substr(space)) ? usual_way{"To drop the word", "split_part(@, ' ', 2)"}
                                        : usual_way{};
}

usual_way way_for(const table_column& column, std::string_view value) {
  const bool has_date = column.type == oids::date || column.type == oids::timestamp ||
                        column.type == oids::timestamptz;
  if (has_date && types::numeric::read_number(value.substr(0, 100))) return for_count(value);
  if (has_date && value.size() == 7 && value[4] == '-')
    return {"For the month's first day", "to_date(@, 'YYYY-MM')"};
  if (has_date && value.starts_with("0000-00-00"))
    return {"If it stands for NULL", "case when @ not like '0000%' then @ end"};
  if (has_date && has_odd_clock(value)) {
    return {"To give its time the usual marks",
            "left(@, 10) || ' ' || translate(substr(@, 12, 8), '.-', '::') || substr(@, 20)"};
  }
  if (column.type == oids::time && value.size() == 8 && value[2] == '.' && value[5] == '.')
    return {"To give the time the usual marks", "replace(@, '.', ':')"};
  if (column.category == 'N') return for_number(column, value.substr(0, 100));
  if (column.category == 'S' && column.modifier >= 4) {
    return {"To cut it short", "left(@, " + std::to_string(column.modifier - 4) + ')'};
  }
  if (column.shape.kind == type_shape::json && value.find_first_of("{[") != 0) {
    return {"To store it as a string", "to_json(@)"};
  }
  if (column.shape.kind != type_shape::array || value.find_first_of("{[") == 0) return {};
  const std::size_t mark = value.find_first_of(",;|");
  return {"If it is a list",
          std::string{"string_to_array(@, '"} + (mark == value.npos ? ',' : value[mark]) + "')"};
}

message_text advise(const table_column& column, usual_way way) {
  const std::string& name = column.name;
  if (column.is_operand || name.find('=') != std::string::npos) return {};
  const bool is_plain =
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos &&
      !ascii::is_digit(name.front()) && !is_reserved_word(name);
  if (way.sql.empty()) way = {"To convert it in SQL", "EXPRESSION"};
  std::string sql;
  for (const char byte : way.sql)
    sql += byte != '@' ? std::string{byte} : is_plain ? name : quote_identifier(name);
  return '\n' + way.condition + ", give " + remedy_text("computed", name + '=' + sql);
}

}  // namespace

message_text computing_advice(const table_column& column, std::string_view value) {
  return advise(column, way_for(column, value));
}

message_text computing_advice(const std::string& column, const std::string& condition,
                              const std::string& sql) {
  return advise({.name = column}, {condition, sql});
}

}  // namespace pgflume::format
