#include <pgflume/codecs/decimal.hpp>
#include <pgflume/error.hpp>

#include "types/codec/decimal_digits.hpp"
#include "types/codec/scanner.hpp"
#include "types/digits.hpp"

namespace pgflume {
namespace {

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
  *this = detail::decimal_digits{sign, written + added_zeros,
                                 static_cast<int>(places + added_zeros), digit_at}
              .to_decimal();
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

}  // namespace pgflume
