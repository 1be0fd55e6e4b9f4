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

// What a backslash means in quotes depends on a setting, and in some encodings its byte is the end
// of another character. Between dollar signs, nothing has a meaning.
std::string quote_literal(std::string_view text) {
  if (text.find('\0') != text.npos) throw usage_error{"SQL text cannot hold a NUL byte"};
  if (text.find('\\') != text.npos) {
    std::string tag = "$q";
    for (std::size_t at = 0; (at = text.find(tag, at)) != text.npos;) tag += 'q';
    return ' ' + tag + '$' + std::string{text} + tag + '$';
  }
  std::string quoted{'\''};
  for (const char byte : text) quoted.append(byte == '\'' ? 2 : 1, byte);
  return quoted += '\'';
}

}  // namespace pgflume
