#pragma once

#include <filesystem>
#include <string>

#include <pgflume/error.hpp>

namespace pgflume::transfer {

/// Throws `usage_error` for a name such as s3://bucket/x, which the system takes for a folder
/// "s3:".
inline void check_is_local(const std::filesystem::path& path) {
  const std::string& name = path.native();
  const std::size_t slash = name.find('/');
  if (slash == std::string::npos || slash < 2 || name.compare(slash - 1, 3, "://") != 0) return;
  // The rest may hold a password.
  throw usage_error{"cannot write to a URL (" + name.substr(0, slash + 2) +
                    "...): write to a local path, or pipe the output to a program that uploads it"};
}

}  // namespace pgflume::transfer
