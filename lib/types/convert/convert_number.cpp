#include <bit>
#include <charconv>
#include <limits>

#include "base/ascii.hpp"
#include "types/convert/converter.hpp"

namespace pgflume::format {
namespace {

template <std::integral Integer>
char* convert_integer(std::string_view text, char* out) noexcept {
  const bool negative = std::is_signed_v<Integer> && ascii::take_sign(text);
  // Nineteen digits cannot overflow the sum.
  if (text.empty() || text.size() > 19) return nullptr;
  std::uint64_t magnitude = 0;
  for (const char digit : text) {
    if (!ascii::is_digit(digit)) return nullptr;
    magnitude = magnitude * 10 + static_cast<std::uint64_t>(digit - '0');
  }
  constexpr std::uint64_t largest = std::numeric_limits<Integer>::max();
  if (magnitude > largest + (negative ? 1 : 0)) return nullptr;
  return put_big_endian(static_cast<Integer>(negative ? 0 - magnitude : magnitude), out);
}

bool spells_zero(std::string_view number) noexcept {
  ascii::take_while(number, [](char byte) { return byte == '0' || byte == '.'; });
  return number.empty() || !ascii::is_digit(number.front());
}

// The server's strtod and strtof round correctly, as from_chars does. It keeps a denormal, and
// refuses what rounds to zero or to infinity.
template <class Float, class Bits>
char* convert_float(std::string_view text, char* out) noexcept {
  if (ascii::is_word(text, "nan")) {
    return put_big_endian(std::bit_cast<Bits>(std::numeric_limits<Float>::quiet_NaN()), out);
  }
  const bool negative = ascii::take_sign(text);
  Float value = std::numeric_limits<Float>::infinity();
  if (!text.empty() && (ascii::is_digit(text.front()) || text.front() == '.')) {
    const char* const end = text.data() + text.size();
    const auto [stop, failure] = std::from_chars(text.data(), end, value);
    if (failure != std::errc{} || stop != end || value > std::numeric_limits<Float>::max() ||
        (value == 0 && !spells_zero(text))) {
      return nullptr;
    }
  } else if (!ascii::is_word(text, "infinity") && !ascii::is_word(text, "inf")) {
    return nullptr;
  }
  return put_big_endian(std::bit_cast<Bits>(negative ? -value : value), out);
}

}  // namespace

char* convert_int2(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  return convert_integer<std::int16_t>(text, out);
}

char* convert_int4(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  return convert_integer<std::int32_t>(text, out);
}

char* convert_int8(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  return convert_integer<std::int64_t>(text, out);
}

char* convert_oid(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  // Since PostgreSQL 16, a leading zero makes an oid octal.
  if (text.size() > 1 && text.front() == '0') return nullptr;
  return convert_integer<std::uint32_t>(text, out);
}

char* convert_float4(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  return convert_float<float, std::uint32_t>(text, out);
}

char* convert_float8(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  return convert_float<double, std::uint64_t>(text, out);
}

}  // namespace pgflume::format
