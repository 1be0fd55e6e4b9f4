#pragma once

#include <string>

#include <pgflume/remedy.hpp>

namespace pgflume::tools {

/// A message of the library's, with the programs' flags in place of its options.
std::string with_flags(message_view message);

}  // namespace pgflume::tools
