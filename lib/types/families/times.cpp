// Dates and times in the ISO DateStyle, and intervals in the postgres IntervalStyle.
#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "types/digits.hpp"
#include "types/families/iso_reader.hpp"
#include "types/zone_offsets.hpp"

namespace pgflume::types {
namespace {

namespace calendar = detail::calendar;
using detail::load_big_endian;
using digits::write_pair;
using digits::write_text;

char* write_infinity(std::int64_t sign, char* out) noexcept {
  return write_text(sign < 0 ? "-infinity" : "infinity", out);
}

// Counts from 1 March 5201 BC: that starts a cycle of 400 years before any date, and puts each leap
// day at the end of its year, its century and its cycle.
char* write_day(std::int32_t date, char* out) noexcept {
  constexpr std::uint32_t cycle_days = 146'097;
  constexpr std::int32_t years_before_zero = 5200;
  constexpr std::int64_t days_before_2000 = 18 * std::int64_t{cycle_days} - 60;
  const std::uint64_t quarters = 4 * static_cast<std::uint64_t>(date + days_before_2000) + 3;
  const auto in_century = static_cast<std::uint32_t>(quarters % cycle_days) | 3;
  const std::uint32_t in_year = in_century % 1461 / 4;
  const std::uint32_t from_march = (5 * in_year + 2) / 153;
  const std::uint32_t day = in_year - (153 * from_march + 2) / 5 + 1;
  const std::uint32_t month = from_march < 10 ? from_march + 3 : from_march - 9;
  const std::int32_t year =
      static_cast<std::int32_t>(quarters / cycle_days * 100 + in_century / 1461) +
      (month <= 2 ? 1 : 0) - years_before_zero;

  const auto shown = static_cast<std::uint32_t>(year > 0 ? year : 1 - year);
  out = write_pair(shown % 100, digits::write_two_or_more(shown / 100, out));
  out = write_pair(month, write_text("-", out));
  return write_pair(day, write_text("-", out));
}

char* write_era(std::int32_t date, char* out) noexcept {
  constexpr std::int32_t first_day_of_year_one = -730'119;
  return date < first_day_of_year_one ? write_text(" BC", out) : out;
}

char* write_clock(std::uint64_t microseconds, char* out) noexcept {
  const std::uint64_t seconds = microseconds / 1'000'000;
  const auto in_hour = static_cast<std::uint32_t>(seconds % 3600);
  out = digits::write_two_or_more(seconds / 3600, out);
  out = write_pair(in_hour / 60, write_text(":", out));
  out = write_pair(in_hour % 60, write_text(":", out));

  const auto fraction = static_cast<std::uint32_t>(microseconds % 1'000'000);
  if (fraction == 0) return out;
  const std::uint64_t word = digits::spread(fraction * 100);
  *out++ = '.';
  digits::store_word(out, word | digits::ascii_zeros);
  return out + 8 - std::countl_zero(word) / 8;
}

char* write_offset(std::int64_t east, char* out) noexcept {
  const auto offset = static_cast<std::uint32_t>(digits::magnitude(east));
  *out++ = east < 0 ? '-' : '+';
  out = digits::write_two_or_more(offset / 3600, out);
  if (offset % 3600 != 0) out = write_pair(offset / 60 % 60, write_text(":", out));
  return offset % 60 != 0 ? write_pair(offset % 60, write_text(":", out)) : out;
}

// Whole seconds since 1970, rounded down.
constexpr std::int64_t unix_seconds_of(std::int64_t timestamp) noexcept {
  constexpr std::int64_t second = iso_reader::second;
  return timestamp / second - (timestamp % second < 0 ? 1 : 0) +
         calendar::epoch_microseconds / second;
}

// The offset is less than a day.
[[gnu::always_inline]] inline char* write_timestamp(std::string_view binary,
                                                    std::optional<std::int32_t> east,
                                                    char* out) noexcept {
  if (binary.size() != 8) return nullptr;
  const auto timestamp = load_big_endian<std::int64_t>(binary.data());
  if (is_infinite(timestamp)) return write_infinity(timestamp, out);
  // No upper limit: rounding to a column's precision can carry a value past the last timestamp.
  if (timestamp < calendar::first_timestamp) return nullptr;
  constexpr auto day = static_cast<std::uint64_t>(calendar::day_microseconds);
  constexpr std::int64_t origin = calendar::first_timestamp - calendar::day_microseconds;
  const std::uint64_t elapsed =
      static_cast<std::uint64_t>(timestamp) -
      static_cast<std::uint64_t>(origin - east.value_or(0) * iso_reader::second);
  const std::int32_t date = static_cast<std::int32_t>(elapsed / day) + calendar::first_date - 1;
  out = write_clock(elapsed % day, write_text(" ", write_day(date, out)));
  return write_era(date, east ? write_offset(*east, out) : out);
}

char* render_date(std::string_view binary, char* out) noexcept {
  if (binary.size() != 4) return nullptr;
  const auto date = load_big_endian<std::int32_t>(binary.data());
  if (is_infinite(date)) return write_infinity(date, out);
  if (date < calendar::first_date) return nullptr;
  return write_era(date, write_day(date, out));
}

char* render_time(std::string_view binary, char* out) noexcept {
  if (binary.size() != 8) return nullptr;
  const auto time = load_big_endian<std::int64_t>(binary.data());
  return time < 0 ? nullptr : write_clock(static_cast<std::uint64_t>(time), out);
}

char* render_timetz(std::string_view binary, char* out) noexcept {
  if (binary.size() != 12) return nullptr;
  out = render_time({binary.data(), 8}, out);
  if (out == nullptr) return nullptr;
  return write_offset(-std::int64_t{load_big_endian<std::int32_t>(binary.data() + 8)}, out);
}

char* render_timestamp(std::string_view binary, char* out) noexcept {
  return write_timestamp(binary, std::nullopt, out);
}

char* render_utc_timestamp(std::string_view binary, char* out) noexcept {
  return write_timestamp(binary, 0, out);
}

// Before PostgreSQL 17, the bytes that now mean infinity were ordinary values.
char* render_finite_interval(std::string_view binary, char* out) noexcept {
  if (binary.size() != 16) return nullptr;
  const auto [months, days, time] = load_interval(binary.data());
  std::int64_t previous = 0;
  const auto start_part = [&](std::int64_t count) {
    if (previous != 0) *out++ = ' ';
    if (count < 0 || previous < 0) *out++ = count < 0 ? '-' : '+';
    previous = count;
  };
  const auto write_part = [&](std::int32_t count, std::string_view unit) {
    if (count == 0) return;
    start_part(count);
    out = write_text(unit, digits::write_unsigned(digits::magnitude(count), out));
    if (count != 1) *out++ = 's';
  };
  write_part(months / 12, " year");
  write_part(months % 12, " mon");
  write_part(days, " day");
  if (time == 0 && previous != 0) return out;
  start_part(time);
  return write_clock(digits::magnitude(time), out);
}

char* render_interval(std::string_view binary, char* out) noexcept {
  if (binary.size() != 16) return nullptr;
  const interval value = load_interval(binary.data());
  if (is_infinite(value)) return write_infinity(value.microseconds, out);
  return render_finite_interval(binary, out);
}

template <renderer Render>
renderer if_iso(const session_settings& settings) noexcept {
  return settings.has_iso_dates() ? Render : nullptr;
}

renderer if_iso_and_utc(const session_settings& settings) noexcept {
  return is_utc(settings.time_zone) ? if_iso<render_utc_timestamp>(settings) : nullptr;
}

renderer interval_renderer(const session_settings& settings) noexcept {
  // Before 15 the server could not print every interval that it could send.
  if (settings.interval_style != "postgres" || settings.server_version < 150'000) return nullptr;
  return settings.server_version >= 170'000 ? render_interval : render_finite_interval;
}

template <std::integral Count>
char* convert_infinity(std::string_view text, char* out) noexcept {
  using limits = std::numeric_limits<Count>;
  const Count infinity = ascii::take(text, '-') ? limits::min() : limits::max();
  return ascii::is_word(text, "infinity") ? put_big_endian(infinity, out) : nullptr;
}

[[gnu::flatten]] char* convert_date(std::string_view text, const conversion_rules& /*rules*/,
                                    char* out) noexcept {
  iso_reader in{text};
  const auto date = static_cast<std::int32_t>(in.date());
  return in.is_whole() ? put_big_endian(date, out) : convert_infinity<std::int32_t>(text, out);
}

char* convert_time(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  iso_reader in{text};
  const std::int64_t time = in.time();
  return in.is_whole() ? put_big_endian(time, out) : nullptr;
}

char* convert_timetz(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  iso_reader in{text};
  const std::int64_t time = in.time();
  const std::int32_t west = -in.offset();
  return in.is_whole() ? put_big_endian(west, put_big_endian(time, out)) : nullptr;
}

[[gnu::flatten]] char* convert_timestamp(std::string_view text, const conversion_rules& /*rules*/,
                                         char* out) noexcept {
  iso_reader in{text};
  const std::int64_t moment = in.timestamp();
  return in.is_whole() ? put_big_endian(moment, out) : convert_infinity<std::int64_t>(text, out);
}

[[gnu::flatten]] char* convert_timestamptz(std::string_view text, const conversion_rules& rules,
                                           char* out) noexcept {
  iso_reader in{text};
  std::int64_t moment = in.timestamp();
  if (in.at_end() && rules.zone != nullptr) {
    const std::optional<std::int32_t> east = rules.zone->of_local(unix_seconds_of(moment));
    in.require(east.has_value());
    moment -= east.value_or(0) * iso_reader::second;
  } else if (!in.at_end() || !rules.zone_is_utc) {
    moment -= in.offset() * iso_reader::second;
  }
  return in.is_whole() ? put_big_endian(moment, out) : convert_infinity<std::int64_t>(text, out);
}

struct interval_unit {
  std::string_view name;
  std::string_view short_name;
  int months;
  int days;
  int seconds;
};

constexpr auto interval_units = std::to_array<interval_unit>({{"year", "year", 12, 0, 0},
                                                              {"month", "mon", 1, 0, 0},
                                                              {"day", "day", 0, 1, 0},
                                                              {"hour", "hour", 0, 0, 3600},
                                                              {"minute", "min", 0, 0, 60},
                                                              {"second", "sec", 0, 0, 1}});
constexpr std::size_t first_clock_unit = 3;

// Reads intervals as the postgres IntervalStyle prints them, such as `1 year -2 mons +04:05:06.7`,
// and with whole hours, minutes and seconds in words. No IntervalStyle or modifier reads these
// otherwise.
char* convert_interval(std::string_view text, const conversion_rules& /*rules*/,
                       char* out) noexcept {
  // Under the SQL standard's style, a leading minus that is the only sign holds for every part.
  const bool has_lone_minus = text.starts_with('-') && text.find_first_of("+-", 1) == text.npos;
  interval sum;
  // Each unit may come once, from the largest down.
  for (const interval_unit* unit = interval_units.begin();; ++unit) {
    const int sign = ascii::take_sign(text) ? -1 : 1;
    const std::string_view number = ascii::take_digits(text);
    // With eight digits, no sum overflows.
    if (number.empty() || number.size() > 8) return nullptr;
    const int count = sign * ascii::value_of(number);
    if (!ascii::take(text, ' ')) {
      // The count is a clock's hours. With only one colon, a modifier could make them minutes.
      iso_reader in{text};
      sum.microseconds = count * (3600 * iso_reader::second) + sign * in.within_hour();
      const bool is_clock =
          in.is_whole() && text.size() > 3 && unit <= &interval_units[first_clock_unit];
      return is_clock ? put_interval(sum, out) : nullptr;
    }
    std::string_view word = ascii::take_while(text, ascii::is_letter);
    if (word.ends_with('s')) word.remove_suffix(1);
    unit = std::find_if(unit, interval_units.end(), [word](const interval_unit& each) {
      return word == each.name || word == each.short_name;
    });
    if (unit == interval_units.end()) return nullptr;
    sum.months += count * unit->months;
    sum.days += count * unit->days;
    sum.microseconds += count * (unit->seconds * iso_reader::second);
    if (text.empty()) return put_interval(sum, out);
    if (has_lone_minus || !ascii::take(text, ' ')) return nullptr;
  }
}

}  // namespace

char* render_in_zone(std::string_view binary, const zone_offsets& zone, char* out) noexcept {
  if (binary.size() != 8) return nullptr;
  const auto timestamp = load_big_endian<std::int64_t>(binary.data());
  return write_timestamp(binary, zone.at(unix_seconds_of(timestamp)), out);
}

bool is_utc(std::string_view zone) noexcept {
  // The last is what SET TIME ZONE 0 reports.
  constexpr auto names =
      std::to_array<std::string_view>({"UTC", "UCT", "Universal", "Zulu", "GMT", "GMT0", "GMT+0",
                                       "GMT-0", "Greenwich", "<+00>-00"});
  if (zone.starts_with("Etc/")) zone.remove_prefix(4);
  return std::find(names.begin(), names.end(), zone) != names.end();
}

extern constexpr type_forms date_forms{.json = json_kind::date,
                                       .arrow = arrow_kind::date,
                                       .renderer_under = if_iso<render_date>,
                                       .convert = convert_date};
extern constexpr type_forms time_forms{
    .arrow = arrow_kind::time, .renderer_under = always<render_time>, .convert = convert_time};
extern constexpr type_forms timetz_forms{.renderer_under = always<render_timetz>,
                                         .convert = convert_timetz};
extern constexpr type_forms timestamp_forms{.json = json_kind::timestamp,
                                            .arrow = arrow_kind::timestamp,
                                            .renderer_under = if_iso<render_timestamp>,
                                            .convert = convert_timestamp};
extern constexpr type_forms timestamptz_forms{.json = json_kind::timestamp,
                                              .arrow = arrow_kind::timestamp_utc,
                                              .renderer_under = if_iso_and_utc,
                                              .convert = convert_timestamptz};
extern constexpr type_forms interval_forms{.arrow = arrow_kind::interval,
                                           .renderer_under = interval_renderer,
                                           .convert = convert_interval};

}  // namespace pgflume::types
