#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>

#include <pgflume/codecs/decimal.hpp>
#include <pgflume/codecs/integers.hpp>
#include <pgflume/error.hpp>

#include "types/binary_numeric.hpp"
#include "types/codec/scanner.hpp"
#include "types/digits.hpp"

namespace pgflume {
namespace {

namespace numeric = types::numeric;
using enum numeric::sign_word;
using numeric::word_at;

constexpr std::size_t header_words = numeric::header_size / 2;
constexpr const char* malformed = "malformed binary numeric";

// A finite number of any size: `count` digits, of which the last `scale` follow the point.
// `digit_at` takes a place, counted from the left, and gives a number from 0 to 9.
template <class DigitAt>
decimal from_digits(int sign, std::int64_t count, int scale, DigitAt digit_at) {
  std::int64_t units = 0;
  std::int64_t taken = 0;
  while (taken < count && !__builtin_mul_overflow(units, 10, &units) &&
         !__builtin_add_overflow(units, sign * digit_at(taken), &units)) {
    ++taken;
  }
  if (taken == count) return decimal::from_units(units, scale);

  decimal value = decimal::from_units(0, scale);
  std::int64_t first = 0;
  while (digit_at(first) == 0) ++first;
  const std::int64_t point = count - scale;
  if (point - first > 131'072) {
    detail::reject("a numeric has at most 131072 digits before the point");
  }

  std::string text = sign < 0 ? "-" : "";
  if (first >= point) text += '0';
  for (std::int64_t place = std::min(first, point); place < count; ++place) {
    if (place == point) text += '.';
    text += static_cast<char>('0' + (place < first ? 0 : digit_at(place)));
  }
  detail::access::state(value).text = std::make_shared<const std::string>(std::move(text));
  return value;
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
  return from_digits(sign, count, scale, digit_at);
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

std::string without_trailing_zeros(const decimal& value) {
  std::string text = value.to_string();
  if (value.scale() > 0) text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

std::optional<std::int64_t> shift_point(std::int64_t units, int places) {
  for (; places > 0 && units != 0; --places) {
    if (__builtin_mul_overflow(units, 10, &units)) return std::nullopt;
  }
  for (; places < 0 && units != 0; ++places, units /= 10) {
    if (units % 10 != 0) return std::nullopt;
  }
  return units;
}

// Where a spelling stands among -Infinity, negative numbers, other numbers, Infinity and NaN.
int rank_of(std::string_view text) noexcept {
  if (text == "NaN") return 4;
  if (text.back() == 'y') return text.front() == '-' ? 0 : 3;
  return text.front() == '-' ? 1 : 2;
}

}  // namespace

decimal::decimal(std::string_view text) {
  if (text == "NaN" || text == "Infinity" || text == "-Infinity") {
    state_.text = std::make_shared<const std::string>(text);
    return;
  }
  detail::scanner in{text, "not a decimal number"};
  const int sign = in.sign();
  const std::string_view whole = in.digits();
  const std::string_view fraction = in.skip(".") ? in.digits() : "";
  std::int64_t places = std::ssize(fraction);
  if (in.skip("e") || in.skip("E")) {
    const int exponent_sign = in.sign();
    places -= exponent_sign * in.number(1, 6);
  }
  const std::int64_t written = std::ssize(whole) + std::ssize(fraction);
  in.require(in.at_end() && written > 0);
  if (places > max_scale) reject_scale();

  const auto digit_at = [&](std::int64_t place) {
    const auto index = static_cast<std::size_t>(place);
    if (place >= written) return 0;
    return (index < whole.size() ? whole[index] : fraction[index - whole.size()]) - '0';
  };
  const std::int64_t added_zeros = std::max<std::int64_t>(-places, 0);
  *this =
      from_digits(sign, written + added_zeros, static_cast<int>(places + added_zeros), digit_at);
}

std::string decimal::to_string() const {
  std::string text;
  codec<decimal>::to_text(*this, text);
  return text;
}

bool decimal::operator==(const decimal& other) const {
  if (state_.text || other.state_.text) {
    return without_trailing_zeros(*this) == without_trailing_zeros(other);
  }
  return shift_point(state_.units, other.scale() - scale()) == other.state_.units;
}

std::weak_ordering decimal::operator<=>(const decimal& other) const {
  if (!state_.text && !other.state_.text) {
    const int finer = std::max(scale(), other.scale());
    const auto left = shift_point(state_.units, finer - scale());
    const auto right = shift_point(other.state_.units, finer - other.scale());
    if (left && right) return *left <=> *right;
  }
  const std::string left = without_trailing_zeros(*this);
  const std::string right = without_trailing_zeros(other);
  if (rank_of(left) != rank_of(right)) return rank_of(left) <=> rank_of(right);
  const auto magnitude = [](std::string_view text) {
    return std::tuple{std::min(text.find('.'), text.size()), text};
  };
  return left.front() == '-' ? magnitude(right) <=> magnitude(left)
                             : magnitude(left) <=> magnitude(right);
}

double decimal::to_double() const {
  const std::string text = to_string();
  double value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc{}) {
    detail::reject("the decimal is out of a double's range");
  }
  return value;
}

void decimal::reject_scale() { detail::reject("a numeric has 0 to 16383 digits after the point"); }

std::int64_t decimal::rescaled_units(int scale) const {
  if (scale < 0 || scale > max_scale) reject_scale();
  if (!is_finite()) throw value_error{to_string() + " has no units"};
  // A long value may be long only because of its zeros.
  const decimal shortest = state_.text ? decimal{without_trailing_zeros(*this)} : *this;
  if (!shortest.state_.text) {
    if (auto units = shift_point(shortest.state_.units, scale - shortest.scale())) return *units;
  }
  throw value_error{"the decimal is no whole 64-bit number of units at scale " +
                    std::to_string(scale)};
}

void codec<decimal>::to_text(const decimal& value, std::string& out) {
  const auto& state = detail::access::state(value);
  if (state.text) {
    out += *state.text;
    return;
  }
  const auto scale = static_cast<std::size_t>(state.scale);
  if (state.units < 0) out += '-';
  detail::append_padded(types::digits::magnitude(state.units), scale + 1, out);
  if (scale > 0) out.insert(out.size() - scale, 1, '.');
}

decimal codec<decimal>::from_binary(std::string_view field, oid type) {
  if (type == detail::oids::int2 || type == detail::oids::int4 || type == detail::oids::int8)
    return decimal::from_units(codec<std::int64_t>::from_binary(field, type), 0);
  if (!numeric::is_whole(field)) detail::reject(malformed);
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
  std::array<char, numeric::units_room> words;
  out += numeric::put_units(state.units, state.scale, words);
}

}  // namespace pgflume
