#include <pgflume/identifier.hpp>

#include <pgflume/error.hpp>

namespace pgflume {

// No client encoding has a double quote inside a character, so bytes will do.
std::string quote_identifier(std::string_view name) {
  if (name.empty()) throw usage_error{"an identifier cannot be empty"};
  std::string quoted{'"'};
  for (const char byte : name) {
    if (byte == '\0') throw usage_error{"an identifier cannot hold a NUL byte"};
    quoted.append(byte == '"' ? 2 : 1, byte);
  }
  return quoted += '"';
}

}  // namespace pgflume
