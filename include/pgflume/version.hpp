#pragma once

#include <string_view>

#include <pgflume/detail/api.hpp>

namespace pgflume {

/// The version of the library in use, such as "1.2.3".
PGFLUME_API std::string_view version() noexcept;

}  // namespace pgflume
