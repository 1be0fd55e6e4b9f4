#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include <pgflume/codec.hpp>
#include <pgflume/codecs/integers.hpp>
#include <pgflume/detail/calendar.hpp>
#include <pgflume/detail/fixed_width.hpp>
#include <pgflume/detail/oids.hpp>

namespace pgflume {

template <>
struct codec<std::chrono::sys_days> {
  static constexpr std::string_view name = "std::chrono::sys_days";
  static constexpr oid type_oid = detail::oids::date;
  static constexpr bool accepts(oid type) noexcept { return type == type_oid; }

  static std::chrono::sys_days from_text(std::string_view text) {
    return from_server(detail::calendar::parse_date(text));
  }
  static std::chrono::sys_days from_binary(std::string_view field, oid /*type*/) {
    const auto date = detail::read_fixed_width<std::int32_t>(field);
    if (date < detail::calendar::first_date || date > detail::calendar::last_date) {
      detail::calendar::reject_infinity();
    }
    return from_server(date);
  }
  static void to_text(std::chrono::sys_days value, std::string& out) {
    detail::calendar::print_date(to_server(value), out);
  }
  static void to_binary(std::chrono::sys_days value, std::string& out) {
    detail::append_network_order(to_server(value), out);
  }

 private:
  static constexpr std::chrono::sys_days from_server(std::int32_t date) noexcept {
    return std::chrono::sys_days{std::chrono::days{date + detail::calendar::epoch_days}};
  }
  static std::int32_t to_server(std::chrono::sys_days value) {
    if (value < from_server(detail::calendar::first_date) ||
        value > from_server(detail::calendar::last_date)) {
      detail::reject("a date is out of the server's range, 4714-11-24 BC to 5874897-12-31");
    }
    return static_cast<std::int32_t>((value - from_server(0)).count());
  }
};

template <>
struct codec<std::chrono::year_month_day> {
  static constexpr std::string_view name = "std::chrono::year_month_day";
  static constexpr oid type_oid = detail::oids::date;
  static constexpr bool accepts(oid type) noexcept { return type == type_oid; }

  static std::chrono::year_month_day from_text(std::string_view text) {
    return from_days(days_codec::from_text(text));
  }
  static std::chrono::year_month_day from_binary(std::string_view field, oid type) {
    return from_days(days_codec::from_binary(field, type));
  }
  static void to_text(std::chrono::year_month_day value, std::string& out) {
    days_codec::to_text(to_days(value), out);
  }
  static void to_binary(std::chrono::year_month_day value, std::string& out) {
    days_codec::to_binary(to_days(value), out);
  }

 private:
  using days_codec = codec<std::chrono::sys_days>;

  static std::chrono::year_month_day from_days(std::chrono::sys_days day) {
    constexpr std::chrono::sys_days last = std::chrono::year::max() / 12 / 31;
    if (day > last) detail::reject("the year is past 32767: read std::chrono::sys_days");
    return day;
  }
  static std::chrono::sys_days to_days(std::chrono::year_month_day value) {
    if (!value.ok()) detail::reject("the calendar has no such day");
    return value;
  }
};

}  // namespace pgflume
