#include <algorithm>
#include <array>
#include <cstdint>

#include "base/encodings.hpp"
#include "format/write/text_escaper.hpp"

namespace pgflume::format {
namespace {

// How many bytes the server's COPY passes over unescaped, given a first byte above 127.
using character_size = std::ptrdiff_t (*)(unsigned char first);

template <pairing Rule>
std::ptrdiff_t size_under(unsigned char first) {
  return starts_pair(Rule, static_cast<char>(first)) ? 2 : 1;
}

// The server measures JOHAB as if it were EUC.
std::ptrdiff_t johab_size(unsigned char first) { return first == 0x8f ? 3 : 2; }

template <character_size SizeOf>
const char* next_character(const char* in, const char* field_end) noexcept {
  const auto byte = static_cast<unsigned char>(*in);
  return in + (byte > 127 ? std::min(SizeOf(byte), field_end - in) : 1);
}

template <character_size SizeOf>
cursor write_part(const line_style& style, cursor at, const char* stop,
                  const char* field_end) noexcept {
  auto [in, out] = at;
  while (in < stop) {
    if (const char letter = style.escapes[static_cast<unsigned char>(*in)]; letter != 0) {
      *out++ = style.escape;
      *out++ = letter;
      ++in;
    } else {
      for (const char* next = next_character<SizeOf>(in, field_end); in != next;) *out++ = *in++;
    }
  }
  return {in, out};
}

template <character_size SizeOf>
bool needs_quotes(const line_style& style, std::string_view value) noexcept {
  const char* const end = value.data() + value.size();
  for (const char* in = value.data(); in != end; in = next_character<SizeOf>(in, end)) {
    if (*in == style.delimiter || *in == style.quote || *in == '\n' || *in == '\r') return true;
  }
  return false;
}

// Returns null for a value that cannot be rendered.
template <character_size SizeOf>
char* write_value(const line_style& style, const column_style& column, std::string_view value,
                  char* out) noexcept {
  if (column.path == column_path::hex) return write_hex_value(style, value, out);
  std::array<char, render_room> text;
  if (column.render != nullptr) {
    const char* const end = column.render(value, text.data());
    if (end == nullptr) return nullptr;
    value = {text.data(), end};
  }
  const char* const end = value.data() + value.size();
  if (!style.csv) return write_part<SizeOf>(style, {value.data(), out}, end, end).out;
  const bool guarded = needs_formula_guard(column.guarded, value);
  if (!guarded && !is_quoted_anyway(style, column, value) && !needs_quotes<SizeOf>(style, value)) {
    return std::copy(value.begin(), value.end(), out);
  }
  *out++ = style.quote;
  if (guarded) *out++ = formula_guard;
  out = write_part<SizeOf>(style, {value.data(), out}, end, end).out;
  *out++ = style.quote;
  return out;
}

template <character_size SizeOf>
cursor write_rows(const line_style& style, cursor at, const char* in_end,
                  const char* out_end) noexcept {
  while (at.in != in_end) {
    const std::size_t size = detail::message_size(at.in);
    if (room_for(size) + style.extra_room > static_cast<std::size_t>(out_end - at.out)) break;
    const char* const row_end = at.in + size;
    const char* in = at.in + detail::row_header_size;
    char* out = at.out;
    for (std::size_t column = 0; in != row_end; ++column) {
      const auto length = detail::load_big_endian<std::int32_t>(in);
      in += sizeof length;
      if (length < 0) {
        out = std::copy(style.null.begin(), style.null.end(), out);
      } else {
        out = write_value<SizeOf>(style, style.column(column), {in, in + length}, out);
        if (out == nullptr) return at;
        in += length;
      }
      if (in != row_end) *out++ = style.delimiter;
    }
    *out++ = '\n';
    at = {in, out};
  }
  return at;
}

template <character_size SizeOf>
constexpr text_escaper escaper{"scalar", write_rows<SizeOf>, write_part<SizeOf>,
                               needs_quotes<SizeOf>};

}  // namespace

text_escaper scalar_escaper(std::string_view encoding) noexcept {
  using enum pairing;
  if (encoding == "JOHAB") return escaper<johab_size>;
  const pairing rule = pairing_of(encoding);
  if (rule == none) return escaper<size_under<none>>;
  return rule == shift_jis ? escaper<size_under<shift_jis>> : escaper<size_under<any_high_byte>>;
}

}  // namespace pgflume::format
