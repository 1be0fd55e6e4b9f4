#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace pgflume::detail::hex {

inline constexpr std::string_view digits = "0123456789abcdef";

inline constexpr auto digit_values = [] {
  std::array<std::int16_t, 256> values{};
  values.fill(-256);
  for (std::int16_t value = 0; value < 16; ++value) {
    const auto index = static_cast<std::size_t>(value);
    values[static_cast<unsigned char>(digits[index])] = value;
    values[static_cast<unsigned char>("0123456789ABCDEF"[index])] = value;
  }
  return values;
}();

/// The byte that two digits spell, or a negative number.
inline int read_pair(const char* pair) noexcept {
  return digit_values[static_cast<unsigned char>(pair[0])] * 16 +
         digit_values[static_cast<unsigned char>(pair[1])];
}

inline void write_pair(std::uint8_t byte, char* pair) noexcept {
  pair[0] = digits[byte >> 4];
  pair[1] = digits[byte & 15];
}

}  // namespace pgflume::detail::hex
