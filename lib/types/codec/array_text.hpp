#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <pgflume/detail/array_decoder.hpp>

namespace pgflume::detail {

[[noreturn]] void refuse_lower_bound();

/// Parses an array as the server prints it. Appends each element to `out` after its length, fills
/// in `extents`, and gives the number of dimensions, which is 0 for an empty array.
std::size_t unquote_array(std::string_view text, const value_source& element,
                          array_extents& extents, std::string& out);

}  // namespace pgflume::detail
