// The exact numbers: integers, `numeric` and `money`.
#include <limits>

#include "base/ascii.hpp"
#include "types/binary_numeric.hpp"
#include "types/digits.hpp"
#include "types/type_forms.hpp"

namespace pgflume::types {
namespace {

template <class Integer>
char* render_integer(std::string_view binary, char* out) noexcept {
  if (binary.size() != sizeof(Integer)) return nullptr;
  return digits::write_signed(detail::load_big_endian<Integer>(binary.data()), out);
}

template <std::integral Integer>
char* convert_integer(std::string_view text, const conversion_rules& /*rules*/,
                      char* out) noexcept {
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

char* convert_oid(std::string_view text, const conversion_rules& rules, char* out) noexcept {
  // Since PostgreSQL 16, a leading zero makes an oid octal.
  if (text.size() > 1 && text.front() == '0') return nullptr;
  return convert_integer<std::uint32_t>(text, rules, out);
}

// With an exponent of three digits, this keeps a value within every server's limits.
constexpr std::size_t longest_text = 10'000;

// Whether the number is within the column's precision once the server has rounded it.
bool fits(const numeric::written_number& number, std::int32_t modifier) noexcept {
  if (modifier < 4 || number.digits.empty()) return true;
  const auto [precision, scale] = numeric::limits{modifier};
  if (number.magnitude != precision - scale) return number.magnitude < precision - scale;
  int kept = 0;
  for (const char digit : number.digits) {
    if (digit == '.') continue;
    if (kept++ == precision) return digit < '5';
    if (digit != '9') return true;
  }
  return true;
}

char* convert_special(std::string_view text, const conversion_rules& rules, char* out) noexcept {
  using enum numeric::sign_word;
  if (ascii::is_word(text, "nan")) return put_header(0, 0, not_a_number, 0, out);
  const auto sign = ascii::take_sign(text) ? minus_infinity : plus_infinity;
  const bool is_infinite = ascii::is_word(text, "infinity") || ascii::is_word(text, "inf");
  if (!is_infinite || rules.modifier >= 4) return nullptr;
  return put_header(0, 0, sign, 0, out);
}

char* convert_numeric(std::string_view text, const conversion_rules& rules, char* out) noexcept {
  if (text.size() > longest_text) return nullptr;
  const auto number = numeric::read_number(text);
  if (!number) return convert_special(text, rules, out);
  return fits(*number, rules.modifier) ? put_number(*number, out) : nullptr;
}

// Reads amounts such as -$1,234.50. The binary form counts cents.
char* convert_money(std::string_view text, const conversion_rules& rules, char* out) noexcept {
  // So few digits cannot overflow, even with two decimals added.
  constexpr std::size_t most_digits = 16;
  const bool is_negative = ascii::take(text, '-');
  ascii::take(text, '$');
  std::int64_t cents = 0;
  std::size_t count = 0;
  do {
    const std::string_view group = ascii::take_digits(text);
    if (group.empty() || (count += group.size()) > most_digits) return nullptr;
    for (const char digit : group) cents = 10 * cents + (digit - '0');
  } while (ascii::take(text, ','));
  const std::string_view decimals = ascii::take(text, '.') ? ascii::take_digits(text) : "";
  if (!rules.has_plain_money || !text.empty() || decimals.size() > 2) return nullptr;
  for (std::size_t at = 0; at < 2; ++at)
    cents = 10 * cents + (at < decimals.size() ? decimals[at] - '0' : 0);
  return put_big_endian(is_negative ? -cents : cents, out);
}

}  // namespace

// The server prints the two smaller ones faster than it sends them in binary.
extern constexpr type_forms int2_forms{.kind = family::integer,
                                       .json = json_kind::number,
                                       .arrow = arrow_kind::int16,
                                       .convert = convert_integer<std::int16_t>};
extern constexpr type_forms int4_forms{.kind = family::integer,
                                       .json = json_kind::number,
                                       .arrow = arrow_kind::int32,
                                       .convert = convert_integer<std::int32_t>};
extern constexpr type_forms int8_forms{.kind = family::integer,
                                       .json = json_kind::number,
                                       .arrow = arrow_kind::int64,
                                       .renderer_under = always<render_integer<std::int64_t>>,
                                       .convert = convert_integer<std::int64_t>};
extern constexpr type_forms oid_forms{.arrow = arrow_kind::uint32,
                                      .renderer_under = always<render_integer<std::uint32_t>>,
                                      .convert = convert_oid};

// The server prints it faster than it sends it in binary.
extern constexpr type_forms numeric_forms{.kind = family::numeric,
                                          .json = json_kind::number,
                                          .arrow = arrow_kind::decimal,
                                          .convert = convert_numeric};

extern constexpr type_forms money_forms{.convert = convert_money};

}  // namespace pgflume::types
