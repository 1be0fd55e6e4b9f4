#pragma once

#include <string_view>

namespace pgflume {

/// The byte order mark that may open a UTF-8 file.
inline constexpr std::string_view utf8_mark = "\xef\xbb\xbf";

/// False for the client encodings in which a character's second byte can look like ASCII.
constexpr bool is_ascii_safe(std::string_view encoding) noexcept {
  for (const std::string_view unsafe :
       {"SJIS", "SHIFT_JIS_2004", "BIG5", "GBK", "UHC", "GB18030", "JOHAB"}) {
    if (encoding == unsafe) return false;
  }
  return true;
}

}  // namespace pgflume
