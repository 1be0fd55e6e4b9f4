#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <pgflume/detail/api.hpp>

namespace pgflume {

/// The exact name in double quotes, safe to put into SQL. Quote a schema and its table apart.
/// Throws `usage_error` for an empty name or a NUL byte.
PGFLUME_API std::string quote_identifier(std::string_view name);
std::string quote_identifier(std::nullptr_t) = delete;

/// The text as an SQL string, for statements that take no parameter, such as COMMENT and SET. It
/// reads the same under any setting and client encoding. Throws `usage_error` for a NUL byte.
PGFLUME_API std::string quote_literal(std::string_view text);
std::string quote_literal(std::nullptr_t) = delete;

}  // namespace pgflume
