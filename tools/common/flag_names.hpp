#pragma once

#include <string>
#include <string_view>

namespace pgflume::tools {

/// A message of the library's, with the programs' flags in place of its options.
std::string with_flags(std::string_view message);

}  // namespace pgflume::tools
