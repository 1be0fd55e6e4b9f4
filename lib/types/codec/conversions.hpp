#pragma once

#include <cstddef>

#include <pgflume/column.hpp>

namespace pgflume::codecs {

/// Whether the text of a `sent` value means the same to a `fixed` type, or else is refused by it.
bool keeps_value(oid sent, std::size_t dimensions, oid fixed) noexcept;

}  // namespace pgflume::codecs
