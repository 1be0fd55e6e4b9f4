#include <algorithm>

#include "format/read/byte_marks.hpp"
#include "types/byte_pairs.hpp"

namespace pgflume::format {
namespace {

using types::pairing;

// No later byte is below '0', so a broken character never hides a comma or a line's end.
std::size_t step_under(pairing rule, const char* at) noexcept {
  return starts_pair(rule, at[0]) && static_cast<unsigned char>(at[1]) >= '0' ? 2 : 1;
}

template <pairing Rule>
void mark_bytes(std::string_view text, special_bytes special, std::uint64_t* words) noexcept {
  std::fill_n(words, text.size() / 64 + 1, 0);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (starts_pair(Rule, byte)) {
      at += step_under(Rule, &text[at]) - 1;
    } else if (byte == special[0] || byte == special[1] || byte == special[2] || byte == '\n' ||
               byte == '\r') {
      words[at / 64] |= std::uint64_t{1} << at % 64;
    }
  }
}

}  // namespace

byte_marker scalar_marker(std::string_view encoding) noexcept {
  using enum pairing;
  const pairing rule = types::pairing_of(encoding);
  if (rule == none) return mark_bytes<none>;
  return rule == shift_jis ? mark_bytes<shift_jis> : mark_bytes<any_high_byte>;
}

std::size_t character_step(std::string_view encoding, const char* at) noexcept {
  return (*at & 0x80) == 0 ? 1 : step_under(types::pairing_of(encoding), at);
}

byte_marker fastest_marker(std::string_view encoding) noexcept {
  return is_ascii_safe(encoding) ? vector_marker() : scalar_marker(encoding);
}

}  // namespace pgflume::format
