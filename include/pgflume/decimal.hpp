#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <pgflume/detail/api.hpp>
#include <pgflume/detail/integer_type.hpp>
#include <pgflume/detail/layout.hpp>

namespace pgflume {

/// Any `numeric`, exactly and with its scale: 1.500 stays 1.500. It does no arithmetic. A finite
/// value whose digits fit 64 bits allocates nothing. Failures are `value_error`s.
class decimal {
 public:
  /// Zero.
  decimal() = default;
  /// Such as "-12.50", "1e100", "NaN" or "Infinity", within the limits of `numeric`.
  PGFLUME_API explicit decimal(std::string_view text);
  explicit decimal(std::nullptr_t) = delete;
  /// A whole number, at scale 0.
  template <detail::integer_type Integer>
  explicit decimal(Integer whole) {
    if (std::in_range<std::int64_t>(whole)) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number
      state_.units = static_cast<std::int64_t>(whole);
    } else {
      *this = decimal{std::to_string(whole)};
    }
  }

  /// `units` / 10^`scale`: `from_units(1250, 2)` is 12.50. The scale is from 0 to 16383.
  static decimal from_units(std::int64_t units, int scale) {
    if (scale < 0 || scale > max_scale) reject_scale();
    decimal value;
    value.state_.units = units;
    value.state_.scale = scale;
    return value;
  }

  /// The value * 10^`scale`. Throws unless that is a whole number that fits.
  std::int64_t to_units(int scale) const {
    return !state_.text && scale == state_.scale ? state_.units : rescaled_units(scale);
  }

  /// The nearest `double`. Throws if the value is beyond a double's range, at either end.
  PGFLUME_API double to_double() const;

  /// The number of digits after the point.
  int scale() const noexcept { return state_.scale; }
  bool is_finite() const noexcept { return !state_.text || state_.text->back() <= '9'; }
  bool is_nan() const noexcept { return state_.text && *state_.text == "NaN"; }

  /// As the server prints it.
  PGFLUME_API std::string to_string() const;
  /// Writes `to_string()`.
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const decimal& value) {
    return out << value.to_string();
  }

  /// By value, as in SQL: 1.5 equals 1.500, and NaN equals NaN.
  PGFLUME_API bool operator==(const decimal& other) const;
  /// As in SQL, where NaN is greater than all else.
  PGFLUME_API std::weak_ordering operator<=>(const decimal& other) const;

 private:
  friend detail::access;
  static constexpr int max_scale = 16383;

  [[noreturn, gnu::cold]] PGFLUME_API static void reject_scale();
  PGFLUME_API std::int64_t rescaled_units(int scale) const;

  struct {
    std::int64_t units = 0;
    int scale = 0;
    /// The server's spelling of a value that `units` cannot hold, else null.
    std::shared_ptr<const std::string> text;
  } state_;
};

}  // namespace pgflume
