#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/ascii.hpp"
#include "types/digits.hpp"
#include "types/type_forms.hpp"

// A binary numeric is 16-bit words: the number of groups, the weight of the first, the sign and
// the scale, then the groups. A group is four digits, and counts 10000^weight times.
namespace pgflume::types::numeric {

enum sign_word : std::uint16_t {
  plus = 0x0000,
  minus = 0x4000,
  not_a_number = 0xc000,
  plus_infinity = 0xd000,
  minus_infinity = 0xf000,
};

inline constexpr std::size_t header_size = 8;
inline constexpr std::array<std::uint16_t, 4> powers_of_ten{1, 10, 100, 1000};

inline int word_at(std::string_view binary, std::size_t index) noexcept {
  return detail::load_big_endian<std::uint16_t>(binary.data() + 2 * index);
}

/// Whether it has a header, and as many groups as that says.
inline bool is_whole(std::string_view binary) noexcept {
  return binary.size() >= header_size &&
         binary.size() == header_size + 2 * static_cast<std::size_t>(word_at(binary, 0));
}

/// What a type modifier declares.
struct limits {
  explicit limits(std::int32_t modifier) noexcept
      : precision((modifier - 4) >> 16),
        scale((((modifier - 4) & 0x7ff) ^ 0x400) - 0x400) {}  // Eleven bits, signed.

  int precision;
  int scale;
};

struct written_number {
  sign_word sign = plus;
  /// From the first digit that is not zero, with the point if it comes later. Empty for zero.
  std::string_view digits;
  /// The value is below ten to this power, and at least a tenth of that.
  int magnitude = 0;
  int scale = 0;
};

[[gnu::always_inline]] inline std::optional<written_number> read_number(
    std::string_view text) noexcept {
  const sign_word sign = ascii::take_sign(text) ? minus : plus;
  const char* const start = text.data();
  const auto whole = static_cast<int>(ascii::take_digits(text).size());
  const int decimals =
      ascii::take(text, '.') ? static_cast<int>(ascii::take_digits(text).size()) : 0;
  if (whole + decimals == 0) return std::nullopt;
  written_number number{sign, {start, text.data()}, whole, decimals};

  if (ascii::take(text, 'e') || ascii::take(text, 'E')) {
    const int direction = ascii::take_sign(text) ? -1 : 1;
    const std::string_view digits = ascii::take_digits(text);
    if (digits.empty() || digits.size() > 3) return std::nullopt;
    const int exponent = direction * ascii::value_of(digits);
    number.magnitude += exponent;
    number.scale = std::max(0, decimals - exponent);
  }
  if (!text.empty()) return std::nullopt;

  do {
    while (ascii::take(number.digits, '0')) --number.magnitude;
  } while (ascii::take(number.digits, '.'));
  return number;
}

inline char* put_header(std::ptrdiff_t groups, int weight, sign_word sign, int scale,
                        char* out) noexcept {
  out = put_big_endian(static_cast<std::uint16_t>(groups), out);
  out = put_big_endian(static_cast<std::int16_t>(weight), out);
  out = put_big_endian<std::uint16_t>(sign, out);
  return put_big_endian(static_cast<std::uint16_t>(scale), out);
}

inline char* put_number(const written_number& number, char* out) noexcept {
  if (number.digits.empty()) return put_header(0, 0, plus, number.scale, out);
  char* const first = out + header_size;
  char* end = first;
  int missing = ((number.magnitude - 1) & 3) + 1;
  int group = 0;
  for (const char digit : number.digits) {
    if (digit == '.') continue;
    group = group * 10 + (digit - '0');
    if (--missing != 0) continue;
    end = put_big_endian(static_cast<std::uint16_t>(group), end);
    group = 0;
    missing = 4;
  }
  if (group != 0) {
    for (; missing != 0; --missing) group *= 10;
    end = put_big_endian(static_cast<std::uint16_t>(group), end);
  }
  put_header((end - first) / 2, (number.magnitude - 1) >> 2, number.sign, number.scale, out);
  return end;
}

// Takes the last `Digits` off, as the start of a group. A constant divisor needs no division.
template <std::size_t Digits>
std::uint64_t take_group(std::uint64_t& rest) {
  const std::uint64_t group = rest % powers_of_ten[Digits] * powers_of_ten[4 - Digits];
  rest /= powers_of_ten[Digits];
  return group;
}

inline constexpr std::size_t units_room = header_size + 12;

/// For `units` / 10^`scale`. Fills the words from the back, so that they need no second pass.
inline std::string_view put_units(std::int64_t units, int scale,
                                  std::array<char, units_room>& words) {
  char* const end = words.data() + words.size();
  char* first = end;
  int weight = -1 - (scale + 3) / 4;
  const auto put_group = [&](std::uint64_t group) {
    ++weight;
    if (group != 0 || first != end) put_big_endian(static_cast<std::uint16_t>(group), first -= 2);
  };
  std::uint64_t rest = digits::magnitude(units);
  if (scale % 4 == 1) put_group(take_group<1>(rest));
  if (scale % 4 == 2) put_group(take_group<2>(rest));
  if (scale % 4 == 3) put_group(take_group<3>(rest));
  for (; rest != 0; rest /= 10000) put_group(rest % 10000);

  const auto groups = (end - first) / 2;
  first -= header_size;
  put_header(groups, groups == 0 ? 0 : weight, units < 0 ? minus : plus, scale, first);
  return {first, end};
}

}  // namespace pgflume::types::numeric
