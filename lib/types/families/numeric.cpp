#include "types/binary_numeric.hpp"
#include "types/type_forms.hpp"

namespace pgflume::types {
namespace {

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

}  // namespace

// The server prints it faster than it sends it in binary.
extern constexpr type_forms numeric_forms{.kind = family::numeric,
                                          .json = json_kind::number,
                                          .arrow = arrow_kind::decimal,
                                          .convert = convert_numeric};

}  // namespace pgflume::types
