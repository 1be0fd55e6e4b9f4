#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

// The first pass over delimited text: one bit for each byte that may shape a record.
namespace pgflume::format {

/// The delimiter, the quote and the escape. Line breaks are always marked.
using special_bytes = std::array<char, 3>;

/// Fills `text.size() / 64 + 1` words, a byte's bit being `1 << at % 64`. The text starts at a
/// character's edge and is followed by 64 zeros.
using byte_marker = void (*)(std::string_view text, special_bytes special,
                             std::uint64_t* words) noexcept;

/// Byte by byte. It passes over the later bytes of a character, which in some encodings look like
/// ASCII.
byte_marker scalar_marker(std::string_view encoding) noexcept;

/// With the best vector instructions that this CPU has.
byte_marker vector_marker() noexcept;

byte_marker fastest_marker(std::string_view encoding) noexcept;

/// 2 if the byte after this one belongs to it and may look like ASCII, else 1.
std::size_t character_step(std::string_view encoding, const char* at) noexcept;

/// Gives the places of the set bits in order. The caller must know when to stop.
class mark_cursor {
 public:
  mark_cursor() = default;
  explicit mark_cursor(const std::uint64_t* words) noexcept : words_(words), left_(*words) {}

  std::size_t next() noexcept {
    while (left_ == 0) left_ = words_[++index_];
    const auto bit = static_cast<std::size_t>(std::countr_zero(left_));
    left_ &= left_ - 1;
    return index_ * 64 + bit;
  }

 private:
  const std::uint64_t* words_ = nullptr;
  std::uint64_t left_ = 0;
  std::size_t index_ = 0;
};

}  // namespace pgflume::format
