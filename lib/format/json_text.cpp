#include "format/json_text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include <pgflume/detail/layout.hpp>

#include "base/copy_format.hpp"
#include "types/codec/hex.hpp"
#include "types/digits.hpp"
#include "types/string_tail.hpp"

namespace pgflume::format {
namespace {

using types::digits::load_word;

constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101;

// How many bytes precede the first that needs an escape. A subtraction borrows only at such a
// byte.
std::ptrdiff_t plain_prefix(std::uint64_t word) noexcept {
  const std::uint64_t borrows = (word - each_byte * ' ') | ((word ^ each_byte * '"') - each_byte) |
                                ((word ^ each_byte * '\\') - each_byte);
  return std::countr_zero(borrows & ~word & each_byte * 0x80) / 8;
}

// JSON has the letters of COPY text, but none for the vertical tab.
constexpr auto short_escapes = [] {
  std::array<char, 256> letters = text_escapes;
  letters['"'] = '"';
  letters['\v'] = 0;
  return letters;
}();

char* write_escape(unsigned char byte, char* out) noexcept {
  out[0] = '\\';
  out[1] = short_escapes[byte];
  if (out[1] != 0) return out + 2;
  std::memcpy(out + 1, "u00", 3);
  detail::hex::write_pair(byte, out + 4);
  return out + 6;
}

// The size of the character of two or more bytes that starts the text, or 0.
std::size_t long_character_size(std::string_view text) noexcept {
  constexpr std::array<std::uint32_t, 5> least_of_size{0, 0, 0x80, 0x800, 0x10000};
  const auto first = static_cast<unsigned char>(text[0]);
  const auto size = static_cast<std::size_t>(std::countl_one(first));
  if (size < 2 || size > 4 || size > text.size()) return 0;
  std::uint32_t code = first & (0x7fU >> size);
  for (const char later : text.substr(1, size - 1)) {
    if ((later & 0xc0) != 0x80) return 0;
    code = code << 6 | (static_cast<unsigned char>(later) & 0x3fU);
  }
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= least_of_size[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

// The place of the next byte above 127, or the end.
std::size_t skip_ascii(std::string_view text, std::size_t at) noexcept {
  constexpr std::uint64_t high_bits = each_byte * 0x80;
  for (; text.size() - at >= 32; at += 32) {
    const char* const in = text.data() + at;
    const std::uint64_t all =
        load_word(in) | load_word(in + 8) | load_word(in + 16) | load_word(in + 24);
    if ((all & high_bits) != 0) break;
  }
  for (; text.size() - at >= 8; at += 8) {
    const std::uint64_t high = load_word(text.data() + at) & high_bits;
    if (high != 0) return at + static_cast<std::size_t>(std::countr_zero(high)) / 8;
  }
  while (at < text.size() && (text[at] & 0x80) == 0) ++at;
  return at;
}

}  // namespace

char* escape_json(std::string_view text, char* out) noexcept {
  const char* in = text.data();
  const char* const end = in + text.size();
  while (in < end) {
    std::memcpy(out, in, 8);
    const std::ptrdiff_t plain = plain_prefix(load_word(in));
    if (plain >= end - in) return out + (end - in);
    if (plain == 8) {
      in += 8;
      out += 8;
    } else {
      out = write_escape(static_cast<unsigned char>(in[plain]), out + plain);
      in += plain + 1;
    }
  }
  return out;
}

void append_json_string(std::string text, std::string& out) {
  const std::size_t size = text.size();
  text.append(detail::row_padding, '\0');
  types::string_tail tail{out};
  tail.append('"');
  tail.commit(escape_json({text.data(), size}, tail.room(json_room_for(size))));
  tail.append('"');
}

char* copy_on_one_line(std::string_view json, char* out) noexcept {
  return std::transform(json.begin(), json.end(), out,
                        [](char byte) { return byte == '\n' || byte == '\r' ? ' ' : byte; });
}

char* to_iso_8601(char* start, char* end) noexcept {
  constexpr std::string_view era = " BC";
  constexpr std::ptrdiff_t shortest_date = 10;
  if (end - start <= shortest_date) return end;  // An infinity.
  if (char* space = std::find(start + shortest_date, end, ' '); space != end) *space = 'T';

  const bool has_era = end[-1] == 'C';
  if (has_era) end -= era.size();
  // An offset of whole hours gains its minutes. The hours may have three digits.
  const auto is_sign = [](char byte) { return byte == '+' || byte == '-'; };
  if (is_sign(end[-3]) || is_sign(end[-4])) end = std::copy_n(":00", 3, end);
  return has_era ? std::copy(era.begin(), era.end(), end) : end;
}

void append_utf8(char32_t code, std::string& out) {
  if (code < 0x80) return out.push_back(static_cast<char>(code));
  const int later = code < 0x800 ? 1 : 2 + static_cast<int>(code >= 0x10000);
  out += static_cast<char>(0xff80U >> later | code >> 6 * later);
  for (int left = later - 1; left >= 0; --left) {
    out += static_cast<char>(0x80 | (code >> 6 * left & 0x3f));
  }
}

std::size_t find_invalid_utf8(std::string_view text) noexcept {
  for (std::size_t at = skip_ascii(text, 0); at < text.size();) {
    const std::size_t size = long_character_size(text.substr(at));
    if (size == 0) return at;
    at += size;
    if (at < text.size() && (text[at] & 0x80) == 0) at = skip_ascii(text, at);
  }
  return std::string_view::npos;
}

}  // namespace pgflume::format
