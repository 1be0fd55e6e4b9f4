#pragma once

#include <string>
#include <string_view>

#include <pgflume/row_view.hpp>

namespace pgflume::test {

/// A row as a line of COPY text, written apart from the library's own escaper.
inline std::string copy_line(row_view row) {
  constexpr std::string_view special = "\\\b\t\n\v\f\r";
  constexpr std::string_view letters = "\\btnvfr";
  std::string line;
  for (const field_view field : row) {
    if (&field.column() != row.columns().begin()) line += '\t';
    if (field.is_null()) line += "\\N";
    for (const char byte : field.bytes()) {
      const std::size_t at = special.find(byte);
      if (at != std::string_view::npos) line += '\\';
      line += at == std::string_view::npos ? byte : letters[at];
    }
  }
  return line + '\n';
}

}  // namespace pgflume::test
