#pragma once

#include <bit>
#include <cfloat>
#include <cstdint>
#include <string_view>

#include "base/ascii.hpp"
#include "types/digits.hpp"
#include "types/string_tail.hpp"

// Lists of `real`s such as -0.12345678, which is what embeddings are made of. No branch depends on
// the sign or on the number of decimals, since neither can be predicted.
namespace pgflume::types::short_floats {

inline constexpr std::size_t most_digits = 15;

/// Adds the digits among the next eight bytes to the end of `number`, and counts them.
inline std::size_t take_eight(const char*& in, std::uint64_t& number) noexcept {
  std::uint64_t word = digits::load_word(in) ^ digits::ascii_zeros;
  const std::uint64_t others = ((word + 0x7676'7676'7676'7676) | word) & 0x8080'8080'8080'8080;
  const std::size_t count = static_cast<std::size_t>(std::countr_zero(others)) / 8;
  word = word << (32 - 4 * count) << (32 - 4 * count);
  word = (word * 2561 >> 8) & 0x00ff'00ff'00ff'00ff;
  word = (word * 6'553'601 >> 16) & 0x0000'ffff'0000'ffff;
  number = number * digits::powers_of_ten[count] + (word * 42'949'672'960'001 >> 32);
  in += count;
  return count;
}

/// Of a number below 2^63, which as a signed one takes a single instruction.
inline double as_double(std::uint64_t number) noexcept {
  return static_cast<double>(static_cast<std::int64_t>(number));
}

/// A `run_converter`, if `HasLengths`.
template <bool HasLengths>
std::size_t convert_run(std::string_view& text, string_tail& into) {
  constexpr std::size_t most = 512;
  constexpr std::ptrdiff_t furthest_read = 32;
  if (FLT_EVAL_METHOD != 0 || std::ssize(text) < furthest_read) return 0;
  const char* in = text.data();
  const char* const end = in + text.size();
  char* out = into.room(8 * most);
  std::size_t count = 0;
  for (; count < most && end - in >= furthest_read; ++count) {
    const char* at = in + (*in == ' ' ? 1 : 0);
    const std::uint32_t sign = *at == '-' ? 1 : 0;
    at += sign;
    std::uint64_t number = 0;
    std::size_t whole = 0;
    for (; whole < 8 && ascii::is_digit(*at); ++whole) {
      number = 10 * number + static_cast<std::uint64_t>(*at++ - '0');
    }
    std::size_t places = 0;
    if (*at == '.') {
      places = take_eight(++at, number);
      places += take_eight(at, number);
    }
    if (*at != ',' || whole == 0 || whole + places > most_digits) break;
    // Both numbers are exact, so the quotient is the nearest double. Rounding it again is right
    // unless it lies just between two floats.
    const double nearest = as_double(number) / as_double(digits::powers_of_ten[places]);
    if ((std::bit_cast<std::uint64_t>(nearest) & 0x1fff'ffff) == 0x1000'0000) break;
    if constexpr (HasLengths) out = put_big_endian<std::int32_t>(4, out);
    out =
        put_big_endian(std::bit_cast<std::uint32_t>(static_cast<float>(nearest)) | sign << 31, out);
    in = at + 1;
  }
  into.commit(out);
  text = {in, end};
  return count;
}

}  // namespace pgflume::types::short_floats
