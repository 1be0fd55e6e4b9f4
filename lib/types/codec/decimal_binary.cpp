#include <pgflume/codecs/decimal.hpp>

#include "types/binary_numeric.hpp"
#include "types/codec/decimal_digits.hpp"

namespace pgflume {
namespace {

namespace numeric = types::numeric;
using enum numeric::sign_word;

constexpr std::size_t header_words = numeric::header_size / 2;
constexpr const char* malformed = "malformed binary numeric";

int word_at(std::string_view field, std::size_t index) {
  return detail::load_big_endian<std::uint16_t>(field.data() + 2 * index);
}

decimal read_finite(std::string_view field, int sign) {
  const std::int64_t groups = word_at(field, 0);
  const std::int64_t whole_digits = 4 * (static_cast<std::int16_t>(word_at(field, 1)) + 1);
  const int scale = word_at(field, 3);
  const auto digit_at = [&](std::int64_t place) {
    if (place >= 4 * groups) return 0;
    const auto index = static_cast<std::size_t>(place);
    return word_at(field, header_words + index / 4) / numeric::powers_of_ten[3 - index % 4] % 10;
  };
  for (std::size_t word = header_words; word < field.size() / 2; ++word) {
    if (word_at(field, word) > 9999) detail::reject(malformed);
  }
  const std::int64_t count = std::max<std::int64_t>(whole_digits + scale, 0);
  for (std::int64_t beyond_scale = count; beyond_scale < 4 * groups; ++beyond_scale) {
    if (digit_at(beyond_scale) != 0) detail::reject(malformed);
  }
  return detail::decimal_digits{sign, count, scale, digit_at}.to_decimal();
}

// For what has too many digits to be units, or none.
[[gnu::noinline]] void append_spelled_numeric(std::string_view text, std::string& out) {
  const std::size_t start = out.size();
  out.resize(start + text.size() + types::conversion_room);
  char* end = &out[start];
  if (auto number = numeric::read_number(text)) {
    number->digits = number->digits.substr(0, number->digits.find_last_not_of("0.") + 1);
    end = put_number(*number, end);
  } else {
    const auto infinity = text.starts_with('-') ? minus_infinity : plus_infinity;
    end = put_header(0, 0, text == "NaN" ? not_a_number : infinity, 0, end);
  }
  out.resize(static_cast<std::size_t>(end - out.data()));
}

}  // namespace

decimal codec<decimal>::from_binary(std::string_view field, oid type) {
  using detail::read_fixed_width;
  if (type == detail::oids::int2)
    return decimal::from_units(read_fixed_width<std::int16_t>(field), 0);
  if (type == detail::oids::int4)
    return decimal::from_units(read_fixed_width<std::int32_t>(field), 0);
  if (type == detail::oids::int8)
    return decimal::from_units(read_fixed_width<std::int64_t>(field), 0);

  if (field.size() < 2 * header_words ||
      field.size() != 2 * (header_words + static_cast<std::size_t>(word_at(field, 0)))) {
    detail::reject(malformed);
  }
  switch (word_at(field, 2)) {
    case plus:
      return read_finite(field, 1);
    case minus:
      return read_finite(field, -1);
    case not_a_number:
      return decimal{"NaN"};
    case plus_infinity:
      return decimal{"Infinity"};
    case minus_infinity:
      return decimal{"-Infinity"};
    default:
      detail::reject(malformed);
  }
}

void codec<decimal>::to_binary(const decimal& value, std::string& out) {
  const auto& state = detail::access::state(value);
  if (state.text) return append_spelled_numeric(*state.text, out);
  numeric::append_units(state.units, state.scale, out);
}

}  // namespace pgflume
