#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <pgflume/detail/api.hpp>

// Dates and times as the server counts them: days or microseconds since 2000-01-01.
namespace pgflume::detail::calendar {

inline constexpr std::int64_t day_microseconds = 86'400'000'000;
/// From 1970, where std::chrono counts from.
inline constexpr std::int64_t epoch_days = 10'957;
inline constexpr std::int64_t epoch_microseconds = epoch_days * day_microseconds;

/// 4714-11-24 BC, 5874897-12-31 and the end of 294276. Infinities lie outside these.
inline constexpr std::int32_t first_date = -2'451'545;
inline constexpr std::int32_t last_date = 2'145'031'948;
inline constexpr std::int64_t first_timestamp = first_date * day_microseconds;
inline constexpr std::int64_t last_timestamp = 106'751'983 * day_microseconds - 1;

/// Whether a timestamp's text has an offset from UTC.
enum class zone { local, utc };

/// These read the ISO DateStyle, and throw `value_error` for other text and for infinity.
PGFLUME_API std::int32_t parse_date(std::string_view text);
PGFLUME_API std::int64_t parse_time(std::string_view text);
PGFLUME_API std::int64_t parse_timestamp(std::string_view text, zone kind);

/// These append text that means the same under every DateStyle and TimeZone.
PGFLUME_API void print_date(std::int32_t date, std::string& out);
PGFLUME_API void print_time(std::int64_t time, std::string& out);
PGFLUME_API void print_timestamp(std::int64_t timestamp, zone kind, std::string& out);

[[noreturn, gnu::cold]] PGFLUME_API void reject_infinity();

}  // namespace pgflume::detail::calendar
