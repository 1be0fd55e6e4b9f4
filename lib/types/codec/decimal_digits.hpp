#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <pgflume/decimal.hpp>
#include <pgflume/detail/fixed_width.hpp>

namespace pgflume::detail {

/// A finite number of any size: `count` digits, of which the last `scale` follow the point.
template <class DigitAt>
struct decimal_digits {
  int sign;
  std::int64_t count;
  int scale;
  /// From a place, counted from the left, to a number from 0 to 9.
  DigitAt digit_at;

  /// All the digits as one number, if that fits.
  std::optional<std::int64_t> units() const {
    std::int64_t sum = 0;
    for (std::int64_t place = 0; place < count; ++place) {
      if (__builtin_mul_overflow(sum, 10, &sum) ||
          __builtin_add_overflow(sum, sign * digit_at(place), &sum)) {
        return std::nullopt;
      }
    }
    return sum;
  }

  decimal to_decimal() const {
    if (const auto small = units()) return decimal::from_units(*small, scale);
    decimal value = decimal::from_units(0, scale);
    std::int64_t first = 0;
    while (digit_at(first) == 0) ++first;
    const std::int64_t point = count - scale;
    if (point - first > 131'072) reject("a numeric has at most 131072 digits before the point");

    std::string text = sign < 0 ? "-" : "";
    if (first >= point) text += '0';
    for (std::int64_t place = std::min(first, point); place < count; ++place) {
      if (place == point) text += '.';
      text += static_cast<char>('0' + (place < first ? 0 : digit_at(place)));
    }
    access::state(value).text = std::make_shared<const std::string>(std::move(text));
    return value;
  }
};

template <class DigitAt>
decimal_digits(int, std::int64_t, int, DigitAt) -> decimal_digits<DigitAt>;

}  // namespace pgflume::detail
