#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <pgflume/detail/fixed_width.hpp>

#include "base/ascii.hpp"

namespace pgflume::detail {

/// Reads a value's text from the left. What does not match throws the one complaint.
class scanner {
 public:
  scanner(std::string_view text, const char* complaint) : rest_(text), complaint_(complaint) {}

  bool at_end() const noexcept { return rest_.empty(); }

  void require(bool condition) const {
    if (!condition) reject(complaint_);
  }

  /// Consumes `word` if it comes next.
  bool skip(std::string_view word) noexcept {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) { require(skip(word)); }

  /// -1 after a minus, 1 after a plus or no sign.
  int sign() noexcept { return ascii::take_sign(rest_) ? -1 : 1; }

  /// All the digits that come next, perhaps none.
  std::string_view digits() noexcept { return ascii::take_digits(rest_); }

  /// `most` is at most 18.
  std::int64_t number(std::size_t fewest, std::size_t most) {
    const std::string_view run = digits();
    require(run.size() >= fewest && run.size() <= most);
    std::int64_t value = 0;
    for (const char digit : run) value = value * 10 + (digit - '0');
    return value;
  }

  /// Two digits, from 00 to 59.
  std::int64_t sexagesimal() {
    const std::int64_t value = number(2, 2);
    require(value < 60);
    return value;
  }

  /// An optional fraction of a second, in microseconds.
  std::int64_t fraction() {
    if (!skip(".")) return 0;
    const std::size_t before = rest_.size();
    std::int64_t value = number(1, 6);
    for (std::size_t places = before - rest_.size(); places < 6; ++places) value *= 10;
    return value;
  }

  /// "MM:SS" and a fraction, in microseconds.
  std::int64_t minutes_and_seconds() {
    std::int64_t seconds = sexagesimal() * 60;
    expect(":");
    seconds += sexagesimal();
    return seconds * 1'000'000 + fraction();
  }

 private:
  std::string_view rest_;
  const char* complaint_;
};

/// Appends a number that is not negative, with zeros before it up to `width`.
template <std::integral T>
void append_padded(T number, std::size_t width, std::string& out) {
  std::array<char, 20> buffer;
  const char* end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr;
  const auto size = static_cast<std::size_t>(end - buffer.data());
  out.append(width - std::min(width, size), '0').append(buffer.data(), size);
}

/// In ISO 8601.
inline void append_date(std::int64_t year, std::chrono::month_day day, std::string& out) {
  append_padded(year, 4, out);
  out += '-';
  append_padded(static_cast<unsigned>(day.month()), 2, out);
  out += '-';
  append_padded(static_cast<unsigned>(day.day()), 2, out);
}

/// HH:MM, and the seconds if they are needed or not zero.
inline void append_clock(std::int64_t seconds, bool needs_seconds, std::string& out) {
  append_padded(seconds / 3600, 2, out);
  out += ':';
  append_padded(seconds / 60 % 60, 2, out);
  if (!needs_seconds && seconds % 60 == 0) return;
  out += ':';
  append_padded(seconds % 60, 2, out);
}

}  // namespace pgflume::detail
