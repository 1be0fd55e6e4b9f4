#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pgflume::transfer {

/// Adds an item to a list.
void append_item(std::string& list, std::string_view item, std::string_view separator = ", ");

/// `"a", "b"`.
std::string quoted_list(const std::vector<std::string>& names);

/// A string constant, for the statements that take no parameters: COPY and DO.
std::string dollar_quoted(const std::string& text);

}  // namespace pgflume::transfer
