#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "format/read/json_scanner.hpp"
#include "format/records.hpp"

namespace pgflume::format {

/// Undoes `to_json()`: reads the next value and gives the text that the server takes for it, or
/// nothing for NULL. The text is a view of the line or of `room`. Throws `json_fault`, also if an
/// array's or a composite's text would be over `limit` bytes.
std::optional<std::string_view> read_json_value(json_scanner& json, const type_shape& shape,
                                                std::size_t limit, std::string& room);

}  // namespace pgflume::format
