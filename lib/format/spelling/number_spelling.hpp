#pragma once

#include <string>
#include <string_view>

#include <pgflume/input_options.hpp>

namespace pgflume::format {

/// Whether the text is a number with this decimal mark and perhaps grouped digits. If so, `plain`
/// becomes the server's spelling of it.
bool read_number(std::string_view text, decimal_mark mark, std::string_view encoding,
                 std::string& plain);

}  // namespace pgflume::format
