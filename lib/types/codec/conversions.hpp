#pragma once

#include <cstddef>

#include <pgflume/column.hpp>

namespace pgflume::codecs {

/// Only the catalog knows a later type, such as a domain of the user's or of information_schema.
inline constexpr oid first_unlisted_oid = 10000;

/// Whether the text of a `sent` value means the same to a `fixed` type, or else is refused by it.
bool keeps_value(oid sent, std::size_t dimensions, oid fixed) noexcept;

}  // namespace pgflume::codecs
