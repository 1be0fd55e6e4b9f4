#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include <pgflume/codec.hpp>
#include <pgflume/decimal.hpp>
#include <pgflume/detail/oids.hpp>

namespace pgflume {
namespace detail {

/// Digits with at most one point among them. A negative scale: not read, try a slower way.
struct plain_decimal {
  std::int64_t units = 0;
  int scale = -1;
};

/// Reads 4 to 8 characters in one word, since a loop would mispredict their number.
[[gnu::always_inline]] inline plain_decimal read_decimal_word(std::string_view text) noexcept {
  constexpr std::uint32_t zeros = 0x30303030;
  std::uint32_t head;
  std::uint32_t tail;
  std::memcpy(&head, text.data(), 4);
  std::memcpy(&tail, text.data() + text.size() - 4, 4);
  // One digit's value a byte, with the last in the top byte. The two halves may overlap.
  std::uint64_t word =
      std::uint64_t{head ^ zeros} << (64 - 8 * text.size()) | std::uint64_t{tail ^ zeros} << 32;

  int scale = 0;
  if (const std::uint64_t others = ((word + 0x7676767676767676) | word) & 0x8080808080808080) {
    const int point = std::countr_zero(others) - 7;
    if ((others & (others - 1)) != 0 || (word >> point & 0xff) != ('.' ^ '0')) return {};
    const std::uint64_t through_point = others ^ (others - 1);
    word = (word & ~through_point) | (word << 8 & through_point);
    scale = 7 - point / 8;
  }
  // Joins neighbours into numbers of 2, 4 and 8 digits.
  word = (word * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
  word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
  return {static_cast<std::int64_t>((word * (10000ULL << 32 | 1)) >> 32), scale};
}

/// Reads up to 18 characters, which cannot overflow.
inline plain_decimal read_decimal_digits(std::string_view text) noexcept {
  if (text.empty() || text.size() > 18 || text == ".") return {};
  std::int64_t units = 0;
  int scale = -1;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (const auto digit = static_cast<unsigned char>(text[i] - '0'); digit < 10) {
      units = units * 10 + digit;
    } else if (text[i] == '.' && scale < 0) {
      scale = static_cast<int>(text.size() - 1 - i);
    } else {
      return {};
    }
  }
  return {units, scale < 0 ? 0 : scale};
}

}  // namespace detail

template <>
struct codec<decimal> {
  static constexpr std::string_view name = "pgflume::decimal";
  static constexpr oid type_oid = detail::oids::numeric;
  /// The server takes longer to make the binary form.
  static constexpr wire_format preferred_format = wire_format::text;
  static constexpr bool accepts(oid type) noexcept {
    return type == type_oid || type == detail::oids::int2 || type == detail::oids::int4 ||
           type == detail::oids::int8;
  }

  [[gnu::always_inline]] static decimal from_text(std::string_view text) {
    const bool negative = text.starts_with('-');
    std::string_view digits = text;
    if (negative) digits.remove_prefix(1);
    const auto [units, scale] =
        std::endian::native == std::endian::little && digits.size() >= 4 && digits.size() <= 8
            ? detail::read_decimal_word(digits)
            : detail::read_decimal_digits(digits);
    if (scale < 0) [[unlikely]]
      return decimal{text};
    return decimal::from_units(negative ? -units : units, scale);
  }
  PGFLUME_API static decimal from_binary(std::string_view field, oid type);
  PGFLUME_API static void to_text(const decimal& value, std::string& out);
  PGFLUME_API static void to_binary(const decimal& value, std::string& out);
};

}  // namespace pgflume
