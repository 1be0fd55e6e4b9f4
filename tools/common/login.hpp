#pragma once

#include <map>
#include <string>

#include <pgflume/connection.hpp>

namespace pgflume::tools {

enum class password_prompt { if_needed, never, always };

/// What psql's -d, -h, -p, -U, -w and -W say.
struct login {
  /// A name, a conninfo or a URI. What it holds overrides `keywords`.
  std::string database;
  std::map<std::string, std::string> keywords;
  password_prompt prompt = password_prompt::if_needed;
};

/// Connects as psql would, and sends notices to standard error. Throws `connect_error`.
connection connect(const login& given, const std::string& program_name);

}  // namespace pgflume::tools
