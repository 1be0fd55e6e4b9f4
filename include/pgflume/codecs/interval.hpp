#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include <pgflume/codec.hpp>
#include <pgflume/codecs/integers.hpp>
#include <pgflume/detail/fixed_width.hpp>
#include <pgflume/detail/oids.hpp>
#include <pgflume/detail/ticks.hpp>
#include <pgflume/interval.hpp>

namespace pgflume {

template <>
struct codec<interval> {
  static constexpr std::string_view name = "pgflume::interval";
  static constexpr oid type_oid = detail::oids::interval;
  static constexpr bool accepts(oid type) noexcept { return type == type_oid; }

  PGFLUME_API static interval from_text(std::string_view text);
  static interval from_binary(std::string_view field, oid /*type*/) {
    if (field.size() != 16) detail::refuse_binary_size(field.size());
    const interval value{.months = detail::load_big_endian<std::int32_t>(field.data() + 12),
                         .days = detail::load_big_endian<std::int32_t>(field.data() + 8),
                         .microseconds = detail::load_big_endian<std::int64_t>(field.data())};
    require_finite(value);
    return value;
  }
  PGFLUME_API static void to_text(const interval& value, std::string& out);
  static void to_binary(const interval& value, std::string& out) {
    require_finite(value);
    detail::append_network_order(value.microseconds, out);
    detail::append_network_order(value.days, out);
    detail::append_network_order(value.months, out);
  }

 private:
  [[noreturn, gnu::cold]] PGFLUME_API static void reject_infinity();

  // From PostgreSQL 17 on, these two mean infinity.
  static void require_finite(const interval& value) {
    if (value == interval{INT32_MAX, INT32_MAX, INT64_MAX} ||
        value == interval{INT32_MIN, INT32_MIN, INT64_MIN}) {
      reject_infinity();
    }
  }
};

template <class Rep, class Period>
requires detail::exact_duration<std::chrono::duration<Rep, Period>>
struct codec<std::chrono::duration<Rep, Period>> {
 private:
  using duration = std::chrono::duration<Rep, Period>;

  static duration from_interval(const interval& value) {
    if (value.months != 0 || value.days != 0) {
      detail::reject("an interval with months or days has no fixed length: read pgflume::interval");
    }
    return detail::from_microseconds<duration>(value.microseconds);
  }
  static interval to_interval(duration value) {
    const detail::wide_count count = detail::to_microseconds(value);
    if (count < INT64_MIN || count > INT64_MAX) detail::reject("too long for an interval");
    return {.microseconds = static_cast<std::int64_t>(count)};
  }

 public:
  static constexpr std::string_view name = "std::chrono::duration";
  static constexpr oid type_oid = detail::oids::interval;
  static constexpr bool accepts(oid type) noexcept { return type == type_oid; }

  static duration from_text(std::string_view text) {
    return from_interval(codec<interval>::from_text(text));
  }
  static duration from_binary(std::string_view field, oid type) {
    return from_interval(codec<interval>::from_binary(field, type));
  }
  static void to_text(duration value, std::string& out) {
    codec<interval>::to_text(to_interval(value), out);
  }
  static void to_binary(duration value, std::string& out) {
    codec<interval>::to_binary(to_interval(value), out);
  }
};

}  // namespace pgflume
