#pragma once

#include <filesystem>
#include <vector>

namespace pgflume::tools {

/// Absolute and without symbolic links, even if the file is yet to exist.
std::filesystem::path resolved(const std::filesystem::path& name);

/// Throws `refusal` if a file written as `name` would replace one of `others` or a standard stream,
/// or would lie in a folder among them.
void keep_result_apart(const std::filesystem::path& name,
                       const std::vector<std::filesystem::path>& others);

}  // namespace pgflume::tools
