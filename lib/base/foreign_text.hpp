#pragma once

#include <string>
#include <string_view>

namespace pgflume {

/// A file's or the server's text, for a message: a backquote that would open a remedy is `\x60`.
std::string without_remedies(std::string_view text);

}  // namespace pgflume
