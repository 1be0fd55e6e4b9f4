#include "wire/backend.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include "base/ascii.hpp"

namespace pgflume::wire {
namespace {

template <class Number>
std::optional<Number> to_number(std::string_view text) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, fault] = std::from_chars(text.data(), end, number);
  if (fault != std::errc{} || stop != end) return std::nullopt;
  return number;
}

void store_field(diagnostic& fields, char code, std::string_view value) {
  // clang-format off
  switch (code) {
    case 'V': fields.severity = value; break;
    case 'S': fields.localized_severity = value; break;
    case 'C': fields.sqlstate = value; break;
    case 'M': fields.message = value; break;
    case 'D': fields.detail = value; break;
    case 'H': fields.hint = value; break;
    case 'P': fields.position = to_number<int>(value).value_or(0); break;
    case 'p': fields.internal_position = to_number<int>(value).value_or(0); break;
    case 'q': fields.internal_query = value; break;
    case 'W': fields.context = value; break;
    case 's': fields.schema = value; break;
    case 't': fields.table = value; break;
    case 'c': fields.column = value; break;
    case 'd': fields.data_type = value; break;
    case 'n': fields.constraint = value; break;
    case 'F': fields.source_file = value; break;
    case 'L': fields.source_line = to_number<int>(value).value_or(0); break;
    case 'R': fields.source_function = value; break;
    default: break;  // The protocol asks clients to ignore fields that they don't know.
  }
  // clang-format on
}

}  // namespace

diagnostic parse_diagnostic(message error_or_notice) {
  body_reader body{error_or_notice};
  diagnostic fields;
  while (const char code = body.bytes(1).front()) store_field(fields, code, body.text());
  body.expect_end();
  // Poolers send only the older field.
  if (fields.severity.empty()) fields.severity = fields.localized_severity;
  return fields;
}

column_list parse_columns(message row_description, std::string_view encoding,
                          std::span<const wire_format> formats,
                          const std::shared_ptr<const detail::user_types>& types) {
  body_reader body{row_description};
  std::vector<column> columns;
  const auto count = body.integer<std::uint16_t>();
  columns.reserve(std::min<std::size_t>(count, row_description.body.size()));
  for (auto left = count; left > 0; --left) {
    std::string name{body.text()};
    const auto table = body.integer<oid>();
    body.integer<std::int16_t>();  // The column's number.
    const auto type = body.integer<oid>();
    body.integer<std::int16_t>();  // The type's size.
    const auto modifier = body.integer<std::int32_t>();
    auto format = static_cast<wire_format>(body.integer<std::int16_t>());
    if (format != wire_format::text && format != wire_format::binary) {
      throw_malformed(row_description.type, "a column has an unknown format");
    }
    if (columns.size() < formats.size()) format = formats[columns.size()];
    columns.push_back(detail::access::make<column>(std::move(name), type, modifier, format,
                                                   encoding,
                                                   detail::column_origin{table == 0, types}));
  }
  body.expect_end();
  return detail::access::make<column_list>(std::move(columns));
}

std::vector<oid> parse_parameter_types(message parameter_description) {
  body_reader body{parameter_description};
  std::vector<oid> types(body.integer<std::uint16_t>());
  for (oid& type : types) type = body.integer<oid>();
  body.expect_end();
  return types;
}

notification parse_notification(message notification_response) {
  body_reader body{notification_response};
  notification received;
  received.sender = body.integer<std::int32_t>();
  received.channel = body.text();
  received.payload = body.text();
  body.expect_end();
  return received;
}

command_tag parse_command_tag(message command_complete) {
  body_reader body{command_complete};
  const std::string_view tag = body.text();
  body.expect_end();
  // A tag with a count is one word and its numbers: "SELECT 3", "INSERT 0 3".
  if (tag.empty() || !ascii::is_digit(tag.back())) return {tag, {}};
  const auto* const first_space = std::find(tag.begin(), tag.end(), ' ');
  return {{tag.begin(), first_space}, {first_space, tag.end()}};
}

std::uint64_t command_tag::rows() const noexcept {
  return to_number<std::uint64_t>(numbers.substr(numbers.rfind(' ') + 1)).value_or(0);
}

setting parse_setting(message parameter_status) {
  body_reader body{parameter_status};
  const setting reported{body.text(), body.text()};
  body.expect_end();
  return reported;
}

connection_state parse_state(message ready_for_query) {
  if (ready_for_query.body == "I") return connection_state::idle;
  if (ready_for_query.body == "T") return connection_state::in_transaction;
  if (ready_for_query.body == "E") return connection_state::failed_transaction;
  throw_malformed(ready_for_query.type, "its transaction status is unknown");
}

}  // namespace pgflume::wire
