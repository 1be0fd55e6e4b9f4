#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <pgflume/column.hpp>
#include <pgflume/connection_state.hpp>
#include <pgflume/diagnostic.hpp>
#include <pgflume/notification.hpp>

#include "wire/message.hpp"

// Parsers for the server's messages. Each throws `protocol_error` on a malformed one.
namespace pgflume::wire {

diagnostic parse_diagnostic(message error_or_notice);

/// `formats`, one a column, replace those of a description that was made before its Bind.
column_list parse_columns(message row_description, std::string_view encoding,
                          std::span<const wire_format> formats = {},
                          const std::shared_ptr<const detail::user_types>& types = nullptr);

std::vector<oid> parse_parameter_types(message parameter_description);

notification parse_notification(message notification_response);

struct command_tag {
  /// 0 if the tag has no count.
  std::uint64_t rows() const noexcept;

  std::string_view command;
  std::string_view numbers;
};
command_tag parse_command_tag(message command_complete);

struct setting {
  std::string_view name;
  std::string_view value;
};
setting parse_setting(message parameter_status);

connection_state parse_state(message ready_for_query);

}  // namespace pgflume::wire
