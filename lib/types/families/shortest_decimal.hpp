#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

// The method is Raffaello Giulietti's Schubfach. The standard library's printer will not do: it may
// choose a decimal exactly halfway between two floats, such as 1e23, and the server never does.
namespace pgflume::types::shortest {

__extension__ using uint128 = unsigned __int128;

/// `digits` × 10^`exponent`. The digits may end in zeros.
struct decimal_form {
  std::uint64_t digits;
  int exponent;
};

inline constexpr int least_power = -292;
inline constexpr int greatest_power = 324;

/// A number of 1024 bits, the lowest limb first.
using long_number = std::array<std::uint64_t, 16>;

/// Needs a number of more than 128 bits.
constexpr uint128 leading_bits(const long_number& number) {
  std::size_t top = number.size() - 1;
  while (number[top] == 0) --top;
  const int shift = std::countl_zero(number[top]);
  return (uint128{number[top]} << 64 | number[top - 1]) << shift |
         uint128{number[top - 2]} << shift >> 64;
}

/// The leading 128 bits of each power of ten, rounded up. They are those of the power of five.
inline constexpr auto powers_of_ten = [] {
  constexpr int greatest_exact = 55;
  std::array<uint128, greatest_power - least_power + 1> powers{};
  long_number growing{0, 0, 1};
  for (int power = 0; power <= greatest_power; ++power) {
    powers[static_cast<std::size_t>(power - least_power)] =
        leading_bits(growing) + (power > greatest_exact ? 1 : 0);
    uint128 carry = 0;
    for (std::uint64_t& limb : growing) {
      carry = uint128{limb} * 5 + (carry >> 64);
      limb = static_cast<std::uint64_t>(carry);
    }
  }
  long_number shrinking{};
  shrinking.back() = 1;
  for (int power = -1; power >= least_power; --power) {
    uint128 rest = 0;
    for (std::size_t at = shrinking.size(); at-- > 0;) {
      rest = (rest % 5) << 64 | shrinking[at];
      shrinking[at] = static_cast<std::uint64_t>(rest / 5);
    }
    powers[static_cast<std::size_t>(power - least_power)] = leading_bits(shrinking) + 1;
  }
  return powers;
}();

/// The product's whole part, made odd if it has a fraction, so that it compares with any even
/// number as the exact product would.
inline std::uint64_t scale(uint128 power, std::uint64_t value) noexcept {
  const uint128 low = uint128{static_cast<std::uint64_t>(power)} * value;
  const uint128 product = (power >> 64) * value + (low >> 64);
  const bool has_fraction = static_cast<std::uint64_t>(product) > 1;
  return static_cast<std::uint64_t>(product >> 64) | (has_fraction ? 1 : 0);
}

/// The gap to the next float down is half the gap up when the value is a power of two.
enum class lower_gap { full, half };

/// Of the shortest decimals strictly between the midpoints to the neighbouring floats, the nearest
/// to `significand` × 2^`exponent`, which is not zero.
inline decimal_form find(std::uint64_t significand, int exponent, lower_gap gap) noexcept {
  // In fixed point, these constants are log10(2), log10(4/3) and log2(10).
  const bool is_half = gap == lower_gap::half;
  const int unit = (exponent * 1'262'611 - (is_half ? 524'031 : 0)) >> 22;
  const int shift = exponent + (-unit * 1'741'647 >> 19) + 1;
  const uint128 power = powers_of_ten[static_cast<std::size_t>(-unit - least_power)];

  // In quarters of 10^unit. The range holds at least one whole unit, and at most one ten of them.
  const std::uint64_t low = scale(power, (4 * significand - (is_half ? 1 : 2)) << shift);
  const std::uint64_t value = scale(power, 4 * significand << shift);
  const std::uint64_t high = scale(power, (4 * significand + 2) << shift);

  const std::uint64_t units = value / 4;
  const std::uint64_t tens = units / 10;
  const bool ten_below_fits = low < 40 * tens;
  const bool ten_above_fits = 40 * tens + 40 < high;
  if (units >= 10 && ten_below_fits != ten_above_fits) {
    return {tens + (ten_above_fits ? 1 : 0), unit + 1};
  }
  const bool below_fits = low < 4 * units;
  const bool above_fits = 4 * units + 4 < high;
  const bool above_is_nearer = value % 4 + units % 2 > 2;  // A tie goes to the even one.
  const bool goes_up = below_fits == above_fits ? above_is_nearer : above_fits;
  return {units + (goes_up ? 1 : 0), unit};
}

}  // namespace pgflume::types::shortest
