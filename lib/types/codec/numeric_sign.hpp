#pragma once

#include <cstdint>

namespace pgflume::detail {

/// The third word of a binary numeric.
enum sign_word : std::uint16_t {
  plus = 0x0000,
  minus = 0x4000,
  not_a_number = 0xc000,
  plus_infinity = 0xd000,
  minus_infinity = 0xf000,
};

}  // namespace pgflume::detail
