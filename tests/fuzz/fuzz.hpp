#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

// What libFuzzer calls. Each NAME_fuzz.cpp defines it, and scripts/fuzz says how one is built.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace pgflume::fuzz {

/// Crashes, so that libFuzzer keeps the input.
inline void require(bool holds, const char* invariant) {
  if (holds) return;
  std::fprintf(stderr, "broken invariant: %s\n", invariant);
  std::abort();
}

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Takes a big-endian number off the front. Bytes that are missing count as 0.
inline std::uint32_t take_number(std::string_view& input, int bytes = 1) {
  std::uint32_t number = 0;
  for (; bytes > 0; --bytes) {
    number <<= 8;
    if (input.empty()) continue;
    number |= static_cast<unsigned char>(input.front());
    input.remove_prefix(1);
  }
  return number;
}

}  // namespace pgflume::fuzz
