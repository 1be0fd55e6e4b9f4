#pragma once

#include <string_view>

// A glance at SQL text. Neither answer is needed for safety: the server's replies decide.
namespace pgflume::session {

/// Starts with SELECT and has no semicolon, so it is surely one statement.
bool is_lone_select(std::string_view sql) noexcept;

/// A COPY to STDOUT or from STDIN, as far as words outside quotes and comments tell.
bool is_client_copy(std::string_view sql) noexcept;

}  // namespace pgflume::session
