#pragma once

#include <string_view>

#include <pgflume/detail/api.hpp>

/// The version of these headers, for `#if`.
#define PGFLUME_VERSION_MAJOR 0
#define PGFLUME_VERSION_MINOR 3
#define PGFLUME_VERSION_PATCH 0

namespace pgflume {

/// The version of the library in use, such as "1.2.3".
PGFLUME_API std::string_view version() noexcept;

}  // namespace pgflume
