#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <pgflume/column.hpp>
#include <pgflume/connection_state.hpp>
#include <pgflume/diagnostic.hpp>

#include "wire/message.hpp"

// Parsers for the server's messages. Each throws `protocol_error` on a malformed one.
namespace pgflume::wire {

diagnostic parse_diagnostic(message error_or_notice);

column_list parse_columns(message row_description, std::string_view encoding);

struct command_tag {
  std::string_view command;
  std::optional<std::uint64_t> rows;
};
command_tag parse_command_tag(message command_complete);

struct setting {
  std::string_view name;
  std::string_view value;
};
setting parse_setting(message parameter_status);

connection_state parse_state(message ready_for_query);

}  // namespace pgflume::wire
