// Takes a container apart, in binary or as text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include <pgflume/detail/layout.hpp>

#include "base/encodings.hpp"

namespace pgflume::types {

/// Takes the words and the fields of a binary container. Each is false if the bytes end too soon.
struct binary_parts {
  template <class Word>
  bool take(Word& word) noexcept {
    if (rest.size() < sizeof word) return false;
    word = detail::load_big_endian<Word>(rest.data());
    rest.remove_prefix(sizeof word);
    return true;
  }

  /// A NULL has no `data()`.
  bool take_field(std::string_view& field) noexcept {
    std::uint32_t size = 0;
    field = {};
    if (!take(size)) return false;
    if (size == UINT32_MAX) return true;
    if (size > rest.size()) return false;
    field = {rest.data(), size};
    rest.remove_prefix(size);
    return true;
  }

  std::string_view rest;
};

/// Undoes the quotes and escapes of the part that starts at `at`, and gives its end: the first of
/// `ends` outside quotes, or else the end of the text.
inline std::size_t read_part(std::string_view text, std::size_t at, std::string_view ends,
                             std::string& part, pairing rule = pairing::none) {
  part.clear();
  for (bool is_quoted = false; at < text.size(); ++at) {
    const char byte = text[at];
    if (!is_quoted && std::ranges::find(ends, byte) != ends.end()) break;
    if (byte == '"' && !(is_quoted && text.substr(at).starts_with("\"\""))) {
      is_quoted = !is_quoted;
      continue;
    }
    if ((byte == '\\' || byte == '"') && at + 1 < text.size()) ++at;
    part += text[at];
    if (starts_pair(rule, text[at]) && at + 1 < text.size()) part += text[++at];
  }
  return at;
}

}  // namespace pgflume::types
