#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

// Each writer returns the end of its text, and may touch 8 bytes beyond it.
namespace pgflume::types::digits {

inline constexpr std::uint32_t block = 100'000'000;
inline constexpr std::uint64_t ascii_zeros = 0x3030'3030'3030'3030;

/// Stores the lowest byte first.
inline void store_word(char* out, std::uint64_t word) noexcept {
  if constexpr (std::endian::native == std::endian::big) word = __builtin_bswap64(word);
  std::memcpy(out, &word, sizeof word);
}

inline std::uint64_t load_word(const char* in) noexcept {
  std::uint64_t word = 0;
  std::memcpy(&word, in, sizeof word);
  return std::endian::native == std::endian::big ? __builtin_bswap64(word) : word;
}

/// The eight digits of a value below `block`, one a byte, the first in the lowest. Each step halves
/// all the lanes of the word at once.
constexpr std::uint64_t spread(std::uint32_t value) noexcept {
  const std::uint64_t fours = value / 10'000 | std::uint64_t{value % 10'000} << 32;
  const std::uint64_t hundreds = (fours * 10'486 >> 20) & 0x7f'0000'007f;
  const std::uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = (twos * 103 >> 10) & 0x000f'000f'000f'000f;
  return tens | (twos - 10 * tens) << 8;
}

inline char* write_block(std::uint32_t value, char* out) noexcept {
  store_word(out, spread(value) | ascii_zeros);
  return out + 8;
}

/// A value below `block`, without leading zeros.
inline char* write_first_block(std::uint32_t value, char* out) noexcept {
  const std::uint64_t word = spread(value);
  const int zeros = std::countr_zero(word | std::uint64_t{1} << 56) / 8;
  store_word(out, (word | ascii_zeros) >> 8 * zeros);
  return out + 8 - zeros;
}

inline char* write_unsigned(std::uint64_t value, char* out) noexcept {
  if (value < block) return write_first_block(static_cast<std::uint32_t>(value), out);
  const std::uint64_t high = value / block;
  if (high < block) {
    out = write_first_block(static_cast<std::uint32_t>(high), out);
  } else {
    out = write_first_block(static_cast<std::uint32_t>(high / block), out);
    out = write_block(static_cast<std::uint32_t>(high % block), out);
  }
  return write_block(static_cast<std::uint32_t>(value % block), out);
}

/// Those that fit in 64 bits.
inline constexpr auto powers_of_ten = [] {
  std::array<std::uint64_t, 20> powers{1};
  for (std::size_t at = 1; at < powers.size(); ++at) powers[at] = 10 * powers[at - 1];
  return powers;
}();

/// Of a value other than zero. In fixed point, 1233 is log10(2).
constexpr int count_of(std::uint64_t value) noexcept {
  const int fewer = (64 - std::countl_zero(value)) * 1233 >> 12;
  return fewer + (value >= powers_of_ten[static_cast<std::size_t>(fewer)] ? 1 : 0);
}

constexpr std::uint64_t magnitude(std::int64_t value) noexcept {
  const auto bits = static_cast<std::uint64_t>(value);
  return value < 0 ? 0 - bits : bits;
}

inline char* write_signed(std::int64_t value, char* out) noexcept {
  *out = '-';
  return write_unsigned(magnitude(value), out + (value < 0 ? 1 : 0));
}

/// A value below 100, as two digits.
inline char* write_pair(std::uint32_t value, char* out) noexcept {
  out[0] = static_cast<char>('0' + value / 10);
  out[1] = static_cast<char>('0' + value % 10);
  return out + 2;
}

inline char* write_two_or_more(std::uint64_t value, char* out) noexcept {
  return value < 100 ? write_pair(static_cast<std::uint32_t>(value), out)
                     : write_unsigned(value, out);
}

inline char* write_text(std::string_view text, char* out) noexcept {
  std::memcpy(out, text.data(), text.size());
  return out + text.size();
}

}  // namespace pgflume::types::digits
