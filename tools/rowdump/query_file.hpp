#pragma once

#include <string>

namespace pgflume::tools {

/// The SQL in a file, or on standard input for "-", without a byte order mark. Throws `file_error`
/// if it cannot be read, and `refusal` if it is not text that the server could take.
std::string read_query_file(const std::string& name);

}  // namespace pgflume::tools
