#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace pgflume {

/// A `bytea` that owns its bytes.
using bytes = std::vector<std::byte>;

/// A `bytea` that points into its row. It reads only the binary format.
using bytes_view = std::span<const std::byte>;

}  // namespace pgflume
