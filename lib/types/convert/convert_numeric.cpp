#include <algorithm>
#include <optional>

#include "base/ascii.hpp"
#include "types/codec/numeric_sign.hpp"
#include "types/convert/converter.hpp"

// A binary numeric is 16-bit words: the number of groups, the weight of the first, the sign and
// the scale, then the groups. A group is four digits, and counts 10000^weight times.
namespace pgflume::format {
namespace {

using detail::sign_word;
using enum sign_word;

constexpr std::ptrdiff_t header_size = 8;
// With an exponent of three digits, this keeps a value within every server's limits.
constexpr std::size_t longest_text = 10'000;

struct written_number {
  sign_word sign = plus;
  /// From the first digit that is not zero, with the point if it comes later. Empty for zero.
  std::string_view digits;
  /// The value is below ten to this power, and at least a tenth of that.
  int magnitude = 0;
  int scale = 0;
};

std::optional<written_number> read_number(std::string_view text) noexcept {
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

// Whether the number is within the column's precision once the server has rounded it.
bool fits(const written_number& number, std::int32_t modifier) noexcept {
  if (modifier < 4 || number.digits.empty()) return true;
  const int precision = (modifier - 4) >> 16;
  const int scale = (((modifier - 4) & 0x7ff) ^ 0x400) - 0x400;  // Eleven bits, signed.
  if (number.magnitude != precision - scale) return number.magnitude < precision - scale;
  int kept = 0;
  for (const char digit : number.digits) {
    if (digit == '.') continue;
    if (kept++ == precision) return digit < '5';
    if (digit != '9') return true;
  }
  return true;
}

char* put_header(std::ptrdiff_t groups, int weight, sign_word sign, int scale, char* out) noexcept {
  out = put_big_endian(static_cast<std::uint16_t>(groups), out);
  out = put_big_endian(static_cast<std::int16_t>(weight), out);
  out = put_big_endian<std::uint16_t>(sign, out);
  return put_big_endian(static_cast<std::uint16_t>(scale), out);
}

char* put_number(const written_number& number, char* out) noexcept {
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

char* convert_special(std::string_view text, const conversion_rules& rules, char* out) noexcept {
  if (ascii::is_word(text, "nan")) return put_header(0, 0, not_a_number, 0, out);
  const sign_word sign = ascii::take_sign(text) ? minus_infinity : plus_infinity;
  const bool is_infinite = ascii::is_word(text, "infinity") || ascii::is_word(text, "inf");
  if (!is_infinite || !rules.has_infinite_numerics || rules.modifier >= 4) return nullptr;
  return put_header(0, 0, sign, 0, out);
}

}  // namespace

char* convert_numeric(std::string_view text, const conversion_rules& rules, char* out) noexcept {
  if (text.size() > longest_text) return nullptr;
  const std::optional<written_number> number = read_number(text);
  if (!number) return convert_special(text, rules, out);
  return fits(*number, rules.modifier) ? put_number(*number, out) : nullptr;
}

}  // namespace pgflume::format
