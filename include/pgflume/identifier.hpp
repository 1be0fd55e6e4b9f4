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

}  // namespace pgflume
