#include <pgflume/detail/calendar.hpp>

#include "base/remedy_text.hpp"
#include "format/read/arrow/value_plan.hpp"

namespace pgflume::format::arrow {
namespace {

namespace calendar = detail::calendar;
namespace oids = detail::oids;
using types::put_big_endian;
using enum source_type::kind_type;

/// The smallest step of a column, in microseconds, or this if values may be rounded. The server
/// then rounds to the column's own step.
constexpr std::int64_t any_step = 0;

// A half goes to the even microsecond, as in the server's reading of text.
int128 whole_microseconds(const span_of_time& span, bool rounds) {
  if (span.nanoseconds == 0) return span.microseconds;
  if (!rounds) throw value_error{would_round};
  const bool goes_up = span.nanoseconds + static_cast<int>(span.microseconds & 1) > 500;
  return span.microseconds + (goes_up ? 1 : 0);
}

std::int64_t exact_microseconds(const span_of_time& span, int128 origin, std::int64_t step) {
  const int128 count = whole_microseconds(span, step == any_step) - origin;
  if (count <= INT64_MIN || count >= INT64_MAX) throw value_error{out_of_range};
  const auto microseconds = static_cast<std::int64_t>(count);
  if (step > 1 && microseconds % step != 0) throw value_error{would_round};
  return microseconds;
}

char* put_date(const source_value& value, bool rounds, char* out) {
  if (value.infinity() != 0)
    return put_big_endian(value.infinity() < 0 ? INT32_MIN : INT32_MAX, out);
  int128 days = value.integer();
  if (value.type().width != 4) {
    const span_of_time since = value.time();
    const int128 clock = since.microseconds % calendar::day_microseconds;
    if (!rounds && (since.nanoseconds != 0 || clock != 0)) throw value_error{would_drop_time};
    days = since.microseconds / calendar::day_microseconds - (clock < 0 ? 1 : 0);
  }
  days -= calendar::epoch_days;
  if (days < calendar::first_date || days > calendar::last_date) throw value_error{out_of_range};
  return put_big_endian(static_cast<std::int32_t>(days), out);
}

char* put_timestamp(const source_value& value, std::int64_t step, char* out) {
  if (value.infinity() != 0)
    return put_big_endian(value.infinity() < 0 ? INT64_MIN : INT64_MAX, out);
  const std::int64_t moment = exact_microseconds(value.time(), calendar::epoch_microseconds, step);
  if (moment < calendar::first_timestamp || moment > calendar::last_timestamp)
    throw value_error{out_of_range};
  return put_big_endian(moment, out);
}

// As for a file's text, the server says what a clock's time means in the session's zone.
void print_local_time(std::int64_t step, const source_value& value, std::string& out) {
  std::array<char, 8> bytes;
  print_binary(oids::timestamp, {bytes.data(), put_timestamp(value, step, bytes.data())}, out);
}

owned_plan interval_plan(std::int32_t modifier, bool rounds) {
  return make_fixed_plan(oids::interval, [=](const source_value& value, char* out) {
    const span_of_time span = value.time();
    const int128 microseconds = whole_microseconds(span, rounds);
    if (microseconds < INT64_MIN || microseconds > INT64_MAX ||
        !std::in_range<std::int32_t>(span.days) || !std::in_range<std::int32_t>(span.months)) {
      throw value_error{out_of_range};
    }
    const pgflume::interval whole{.months = static_cast<std::int32_t>(span.months),
                                  .days = static_cast<std::int32_t>(span.days),
                                  .microseconds = static_cast<std::int64_t>(microseconds)};
    if (!rounds && !fits_modifier(whole, modifier)) throw value_error{would_round};
    return types::put_interval(whole, out);
  });
}

}  // namespace

owned_plan make_time_plan(const source_type& source, const plan_target& target) {
  const oid type = target.tree.scalar;
  const bool rounds = target.options.round;
  const std::int64_t step = rounds ? any_step : step_of(target.tree.modifier);
  if (source.kind > timestamp)
    return only_if(type == oids::interval, interval_plan(target.tree.modifier, rounds));
  if (source.kind == time) {
    const auto put = [step](const source_value& value, char* out) {
      const std::int64_t clock = exact_microseconds(value.time(), 0, step);
      if (clock < 0 || clock > calendar::day_microseconds) throw value_error{out_of_range};
      return put_big_endian(clock, out);
    };
    return only_if(type == oids::time, make_fixed_plan(type, put));
  }
  if (type != oids::date && type != oids::timestamp && type != oids::timestamptz) return nullptr;
  const std::string zone = source.kind == timestamp ? zone_of(source) : "";
  if (zone.empty() && type == oids::timestamptz)
    return std::make_unique<text_plan>(target.tree, std::bind_front(print_local_time, step));
  const bool is_utc = zone.empty() || zone == "+00:00" || types::is_utc(zone);
  if (type != oids::timestamptz && !is_utc && target.options.offsets != offset_handling::to_utc) {
    throw type_error{"whose time zone the column would drop: to store UTC, give " +
                     remedy_text("input.offsets", "to_utc")};
  }
  if (type == oids::date)
    return make_fixed_plan(type, [rounds](const source_value& value, char* out) {
      return put_date(value, rounds, out);
    });
  return make_fixed_plan(type, [step](const source_value& value, char* out) {
    return put_timestamp(value, step, out);
  });
}

}  // namespace pgflume::format::arrow
