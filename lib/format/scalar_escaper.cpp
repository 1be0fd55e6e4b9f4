#include <algorithm>
#include <cstdint>
#include <optional>

#include "format/text_escaper.hpp"

namespace pgflume::format {
namespace {

// How many bytes the server's COPY passes over unescaped, given a first byte above 127.
using character_size = std::ptrdiff_t (*)(unsigned char first);

std::ptrdiff_t one_byte(unsigned char /*first*/) { return 1; }
// Also right for GB18030, whose four-byte characters are two such pairs.
std::ptrdiff_t two_bytes(unsigned char /*first*/) { return 2; }
std::ptrdiff_t shift_jis(unsigned char first) { return first >= 0xa1 && first <= 0xdf ? 1 : 2; }
// The server measures JOHAB as if it were EUC.
std::ptrdiff_t johab(unsigned char first) { return first == 0x8f ? 3 : 2; }

template <character_size SizeOf>
cursor write_part(cursor at, const char* stop, const char* field_end) noexcept {
  auto [in, out] = at;
  while (in < stop) {
    const auto byte = static_cast<unsigned char>(*in);
    if (const char letter = escape_letters[byte]; letter != 0) {
      *out++ = '\\';
      *out++ = letter;
      ++in;
    } else {
      std::ptrdiff_t size = byte > 127 ? std::min(SizeOf(byte), field_end - in) : 1;
      while (size-- > 0) *out++ = *in++;
    }
  }
  return {in, out};
}

template <character_size SizeOf>
cursor write_rows(cursor at, const char* in_end, const char* out_end) noexcept {
  while (at.in != in_end) {
    const std::size_t size = detail::message_size(at.in);
    if (room_for(size) > static_cast<std::size_t>(out_end - at.out)) break;
    const char* const row_end = at.in + size;
    at.in += detail::row_header_size;
    while (at.in != row_end) {
      const auto length = detail::load_big_endian<std::int32_t>(at.in);
      at.in += sizeof length;
      if (length < 0) {
        at.out = std::copy(text_null.begin(), text_null.end(), at.out);
      } else {
        at = write_part<SizeOf>(at, at.in + length, at.in + length);
      }
      if (at.in != row_end) *at.out++ = text_delimiter;
    }
    *at.out++ = '\n';
  }
  return at;
}

template <character_size SizeOf>
constexpr text_escaper escaper{"scalar", write_rows<SizeOf>, write_part<SizeOf>};

std::optional<text_escaper> escaper_for_embedded_ascii(std::string_view encoding) noexcept {
  if (encoding == "SJIS" || encoding == "SHIFT_JIS_2004") return escaper<shift_jis>;
  if (encoding == "BIG5" || encoding == "GBK" || encoding == "UHC" || encoding == "GB18030") {
    return escaper<two_bytes>;
  }
  if (encoding == "JOHAB") return escaper<johab>;
  return std::nullopt;
}

}  // namespace

bool embeds_ascii(std::string_view encoding) noexcept {
  return escaper_for_embedded_ascii(encoding).has_value();
}

text_escaper scalar_escaper(std::string_view encoding) noexcept {
  return escaper_for_embedded_ascii(encoding).value_or(escaper<one_byte>);
}

}  // namespace pgflume::format
