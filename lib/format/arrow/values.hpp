#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <pgflume/detail/calendar.hpp>
#include <pgflume/detail/fixed_width.hpp>

#include "types/type_forms.hpp"

// From a binary field to Arrow's value of fixed width. All throw `value_error` with the reason.
namespace pgflume::format::arrow {

namespace calendar = detail::calendar;
using types::interval_value;
using types::is_infinite;

inline std::int32_t to_date(std::string_view bytes) {
  auto days = detail::read_fixed_width<std::int32_t>(bytes);
  if (is_infinite(days) || __builtin_add_overflow(days, calendar::epoch_days, &days)) {
    detail::reject("Arrow has no infinite date");
  }
  return days;
}

inline std::int64_t to_time(std::string_view bytes) {
  const auto time = detail::read_fixed_width<std::int64_t>(bytes);
  if (time < 0 || time >= calendar::day_microseconds)
    detail::reject("Arrow's times end before 24:00");
  return time;
}

inline std::int64_t to_timestamp(std::string_view bytes) {
  auto moment = detail::read_fixed_width<std::int64_t>(bytes);
  if (is_infinite(moment)) detail::reject("Arrow has no infinite timestamp");
  if (__builtin_add_overflow(moment, calendar::epoch_microseconds, &moment)) {
    detail::reject("Arrow's timestamps end in the year 294247");
  }
  return moment;
}

/// With the time in microseconds.
inline interval_value to_interval_parts(std::string_view bytes) {
  if (bytes.size() != sizeof(interval_value)) detail::refuse_binary_size(bytes.size());
  const interval_value parts = types::load_interval(bytes.data());
  if (is_infinite(parts)) detail::reject("Arrow has no infinite interval");
  return parts;
}

/// With the time in nanoseconds.
inline interval_value to_interval(std::string_view bytes) {
  interval_value parts = to_interval_parts(bytes);
  if (__builtin_mul_overflow(parts.time, 1000, &parts.time)) {
    detail::reject("the hours of Arrow's intervals end at 2562047");
  }
  return parts;
}

inline std::array<char, 16> to_uuid(std::string_view bytes) {
  std::array<char, 16> octets;
  if (bytes.size() != octets.size()) detail::refuse_binary_size(bytes.size());
  std::memcpy(octets.data(), bytes.data(), octets.size());
  return octets;
}

}  // namespace pgflume::format::arrow
