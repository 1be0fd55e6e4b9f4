#pragma once

#include <chrono>
#include <concepts>
#include <ratio>

#include <pgflume/detail/fixed_width.hpp>

// Exact conversions between the server's microseconds and any std::chrono::duration.
namespace pgflume::detail {

/// Holds any 64-bit count times any `std::ratio`'s term.
__extension__ using wide_count = __int128;

/// Months and years are left out: std::chrono's are averages, which no calendar has.
template <class Duration>
concept exact_duration = std::integral<typename Duration::rep> &&
    std::ratio_less_equal_v<typename Duration::period, std::chrono::weeks::period>;

template <exact_duration Duration>
Duration from_microseconds(wide_count microseconds) {
  using factor = std::ratio_divide<std::micro, typename Duration::period>;
  using rep = typename Duration::rep;
  const wide_count scaled = microseconds * factor::num;
  if (scaled % factor::den != 0) reject("the value is more precise than the C++ type");
  const wide_count ticks = scaled / factor::den;
  if (ticks != static_cast<rep>(ticks)) reject("the value is out of the C++ type's range");
  return Duration{static_cast<rep>(ticks)};
}

template <exact_duration Duration>
wide_count to_microseconds(Duration value) {
  using factor = std::ratio_divide<typename Duration::period, std::micro>;
  const wide_count scaled = wide_count{value.count()} * factor::num;
  if (scaled % factor::den != 0) {
    reject("the server keeps only microseconds: use std::chrono::floor<std::chrono::microseconds>");
  }
  return scaled / factor::den;
}

/// For an instant, since a clock is finer than the server.
template <exact_duration Duration>
wide_count floor_to_microseconds(Duration value) noexcept {
  using factor = std::ratio_divide<typename Duration::period, std::micro>;
  const wide_count scaled = wide_count{value.count()} * factor::num;
  return scaled / factor::den - (scaled % factor::den < 0 ? 1 : 0);
}

}  // namespace pgflume::detail
