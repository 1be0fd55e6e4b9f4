#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include <pgflume/codec.hpp>
#include <pgflume/codecs/date.hpp>
#include <pgflume/codecs/integers.hpp>
#include <pgflume/detail/calendar.hpp>
#include <pgflume/detail/fixed_width.hpp>
#include <pgflume/detail/oids.hpp>
#include <pgflume/detail/ticks.hpp>

namespace pgflume {
namespace detail {

/// What `timestamp` and `timestamptz` have in common.
template <class TimePoint, calendar::zone Zone>
struct timestamp_codec {
  static TimePoint from_text(std::string_view text) {
    return from_server(calendar::parse_timestamp(text, Zone));
  }
  static TimePoint from_binary(std::string_view field, oid /*type*/) {
    const auto timestamp = read_fixed_width<std::int64_t>(field);
    if (timestamp < calendar::first_timestamp || timestamp > calendar::last_timestamp) {
      calendar::reject_infinity();
    }
    return from_server(timestamp);
  }
  static void to_text(TimePoint value, std::string& out) {
    calendar::print_timestamp(to_server(value), Zone, out);
  }
  static void to_binary(TimePoint value, std::string& out) {
    append_network_order(to_server(value), out);
  }

 private:
  static TimePoint from_server(wide_count timestamp) {
    return TimePoint{
        from_microseconds<typename TimePoint::duration>(timestamp + calendar::epoch_microseconds)};
  }
  static std::int64_t to_server(TimePoint value) {
    const wide_count timestamp =
        floor_to_microseconds(value.time_since_epoch()) - calendar::epoch_microseconds;
    if (timestamp < calendar::first_timestamp || timestamp > calendar::last_timestamp) {
      reject("a timestamp is out of the server's range, 4714-11-24 BC to 294276-12-31");
    }
    return static_cast<std::int64_t>(timestamp);
  }
};

}  // namespace detail

template <detail::exact_duration Duration>
struct codec<std::chrono::time_point<std::chrono::system_clock, Duration>>
    : detail::timestamp_codec<std::chrono::sys_time<Duration>, detail::calendar::zone::utc> {
  static constexpr std::string_view name = "std::chrono::sys_time";
  static constexpr oid type_oid = detail::oids::timestamptz;
  static constexpr bool accepts(oid type) noexcept { return type == type_oid; }
};

template <detail::exact_duration Duration>
struct codec<std::chrono::time_point<std::chrono::local_t, Duration>>
    : detail::timestamp_codec<std::chrono::local_time<Duration>, detail::calendar::zone::local> {
 private:
  using time_point = std::chrono::local_time<Duration>;
  using base = detail::timestamp_codec<time_point, detail::calendar::zone::local>;
  using date_codec = codec<std::chrono::sys_days>;

  static time_point midnight(std::chrono::sys_days day) {
    return time_point{
        detail::from_microseconds<Duration>(detail::to_microseconds(day.time_since_epoch()))};
  }

 public:
  static constexpr std::string_view name = "std::chrono::local_time";
  static constexpr oid type_oid = detail::oids::timestamp;
  static constexpr bool accepts(oid type) noexcept {
    return type == type_oid || type == detail::oids::date;
  }

  static time_point from_text(std::string_view text, oid type) {
    if (type == detail::oids::date) return midnight(date_codec::from_text(text));
    return base::from_text(text);
  }
  static time_point from_binary(std::string_view field, oid type) {
    if (type == detail::oids::date) return midnight(date_codec::from_binary(field, type));
    return base::from_binary(field, type);
  }
};

template <detail::exact_duration Duration>
struct codec<std::chrono::hh_mm_ss<Duration>> {
  static constexpr std::string_view name = "std::chrono::hh_mm_ss";
  static constexpr oid type_oid = detail::oids::time;
  static constexpr bool accepts(oid type) noexcept { return type == type_oid; }

  static std::chrono::hh_mm_ss<Duration> from_text(std::string_view text) {
    return from_server(detail::calendar::parse_time(text));
  }
  static std::chrono::hh_mm_ss<Duration> from_binary(std::string_view field, oid /*type*/) {
    return from_server(detail::read_fixed_width<std::int64_t>(field));
  }
  static void to_text(const std::chrono::hh_mm_ss<Duration>& value, std::string& out) {
    detail::calendar::print_time(within_day(detail::to_microseconds(value.to_duration())), out);
  }
  static void to_binary(const std::chrono::hh_mm_ss<Duration>& value, std::string& out) {
    detail::append_network_order(within_day(detail::to_microseconds(value.to_duration())), out);
  }

 private:
  static std::int64_t within_day(detail::wide_count time) {
    if (time < 0 || time > detail::calendar::day_microseconds) {
      detail::reject("a time of day is from 00:00 to 24:00");
    }
    return static_cast<std::int64_t>(time);
  }
  static std::chrono::hh_mm_ss<Duration> from_server(std::int64_t time) {
    return std::chrono::hh_mm_ss<Duration>{detail::from_microseconds<Duration>(within_day(time))};
  }
};

}  // namespace pgflume
