// What scanners of text must know of encodings.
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

/// Which bytes start a character whose second byte may look like ASCII. GB18030's characters of
/// four bytes pass as two such pairs.
enum class pairing { none, any_high_byte, shift_jis };

constexpr pairing pairing_of(std::string_view encoding) noexcept {
  if (is_ascii_safe(encoding)) return pairing::none;
  const bool is_shift_jis = encoding == "SJIS" || encoding == "SHIFT_JIS_2004";
  return is_shift_jis ? pairing::shift_jis : pairing::any_high_byte;
}

constexpr bool starts_pair(pairing rule, char first) noexcept {
  const auto byte = static_cast<unsigned char>(first);
  const bool is_katakana = rule == pairing::shift_jis && byte >= 0xa1 && byte <= 0xdf;
  return rule != pairing::none && byte > 127 && !is_katakana;
}

}  // namespace pgflume
