#include <algorithm>

#include "format/read/byte_marks.hpp"
#include "format/write/text_escaper.hpp"

namespace pgflume::format {
namespace {

// Whether the next byte belongs to this one. GB18030's four-byte characters are two such pairs.
using starts_pair = bool (*)(unsigned char byte);

bool never(unsigned char /*byte*/) { return false; }
bool any_high(unsigned char byte) { return byte > 127; }
bool shift_jis(unsigned char byte) { return byte > 127 && (byte < 0xa1 || byte > 0xdf); }

bool is_shift_jis(std::string_view encoding) {
  return encoding == "SJIS" || encoding == "SHIFT_JIS_2004";
}

template <starts_pair StartsPair>
void mark_bytes(std::string_view text, special_bytes special, std::uint64_t* words) noexcept {
  std::fill_n(words, text.size() / 64 + 1, 0);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (StartsPair(static_cast<unsigned char>(byte))) {
      // No later byte is below '0', so a broken character never hides a comma or a line's end.
      if (static_cast<unsigned char>(text.data()[at + 1]) >= '0') ++at;
    } else if (byte == special[0] || byte == special[1] || byte == special[2] || byte == '\n' ||
               byte == '\r') {
      words[at / 64] |= std::uint64_t{1} << at % 64;
    }
  }
}

}  // namespace

byte_marker scalar_marker(std::string_view encoding) noexcept {
  if (!embeds_ascii(encoding)) return mark_bytes<never>;
  return is_shift_jis(encoding) ? mark_bytes<shift_jis> : mark_bytes<any_high>;
}

std::size_t character_step(std::string_view encoding, const char* at) noexcept {
  if ((*at & 0x80) == 0 || !embeds_ascii(encoding)) return 1;
  const auto byte = static_cast<unsigned char>(*at);
  const bool is_pair = is_shift_jis(encoding) ? shift_jis(byte) : any_high(byte);
  return is_pair && static_cast<unsigned char>(at[1]) >= '0' ? 2 : 1;
}

byte_marker fastest_marker(std::string_view encoding) noexcept {
  return embeds_ascii(encoding) ? scalar_marker(encoding) : vector_marker();
}

}  // namespace pgflume::format
