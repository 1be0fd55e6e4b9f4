// Highway includes this file once for each instruction set.

#include <array>
#include <cstdint>
#include <string_view>

#include "format/read/byte_marks.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/read/vector_marker.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "format/vector_fields.hpp"

HWY_BEFORE_NAMESPACE();
namespace pgflume::format::HWY_NAMESPACE {
namespace {

void mark_bytes(std::string_view text, special_bytes special, std::uint64_t* words) noexcept {
  for (std::size_t start = 0; start <= text.size(); start += 64) {
    std::uint64_t word = 0;
    for (std::size_t at = 0; at < 64; at += block_size()) {
      const block bytes = load_block(text.data() + start + at);
      const auto breaks = hn::Or(equal(bytes, '\n'), equal(bytes, '\r'));
      const auto quoting = hn::Or(equal(bytes, special[1]), equal(bytes, special[2]));
      word |= std::uint64_t{bits_of(hn::Or(hn::Or(breaks, quoting), equal(bytes, special[0])))}
              << at;
    }
    *words++ = word;
  }
}

}  // namespace

byte_marker marker_of_target() {
  // Emulated vectors are slower than a plain loop.
  constexpr bool is_emulated = (HWY_TARGET & (HWY_SCALAR | HWY_EMU128)) != 0;
  return is_emulated ? scalar_marker("UTF8") : mark_bytes;
}

}  // namespace pgflume::format::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgflume::format {

HWY_EXPORT(marker_of_target);

byte_marker vector_marker() noexcept { return HWY_DYNAMIC_DISPATCH(marker_of_target)(); }

}  // namespace pgflume::format
#endif
