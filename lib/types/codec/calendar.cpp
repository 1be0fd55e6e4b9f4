#include <chrono>

#include <pgflume/detail/calendar.hpp>
#include <pgflume/detail/ticks.hpp>

#include "types/codec/scanner.hpp"

namespace pgflume::detail::calendar {
namespace {

constexpr std::int64_t second = 1'000'000;
constexpr std::int64_t hour = 3600 * second;
// The calendar repeats every 400 years, which takes std::chrono past its year 32767.
constexpr std::int64_t cycle_years = 400;
constexpr std::int64_t cycle_days = 146'097;

struct written_date {
  std::int64_t year;
  std::chrono::month month;
  std::chrono::day day;
};

scanner scan_finite(std::string_view text) {
  if (text == "infinity" || text == "-infinity") reject_infinity();
  return {text, "not a valid value in the ISO DateStyle: set that, or ask for the binary format"};
}

// Every other DateStyle starts with two digits or a name, so none can be misread.
written_date read_date(scanner& in) {
  const std::int64_t year = in.number(4, 7);
  in.expect("-");
  const std::chrono::month month{static_cast<unsigned>(in.number(2, 2))};
  in.expect("-");
  return {year, month, std::chrono::day{static_cast<unsigned>(in.number(2, 2))}};
}

// The era ends the text, after any time.
std::int64_t days_with_era(const written_date& date, scanner& in) {
  const std::int64_t year = in.skip(" BC") ? 1 - date.year : date.year;
  const auto in_cycle =
      std::chrono::year{static_cast<int>(year % cycle_years)} / date.month / date.day;
  in.require(in.at_end() && date.year != 0 && in_cycle.ok());
  return std::chrono::sys_days{in_cycle}.time_since_epoch().count() +
         year / cycle_years * cycle_days - epoch_days;
}

std::int64_t read_time(scanner& in) {
  const std::int64_t hours = in.number(2, 2);
  in.expect(":");
  const std::int64_t time = hours * hour + in.minutes_and_seconds();
  in.require(time <= day_microseconds);
  return time;
}

std::int64_t read_offset(scanner& in) {
  const bool west = in.skip("-");
  if (!west) in.expect("+");
  std::int64_t offset = in.number(2, 3) * hour;
  if (in.skip(":")) offset += in.sexagesimal() * 60 * second;
  if (in.skip(":")) offset += in.sexagesimal() * second;
  return west ? -offset : offset;
}

// Gives the era, which the caller appends last.
std::string_view print_day(std::int64_t date, std::string& out) {
  const std::chrono::year_month_day in_cycle{
      std::chrono::sys_days{std::chrono::days{date % cycle_days + epoch_days}}};
  const std::int64_t year = static_cast<int>(in_cycle.year()) + date / cycle_days * cycle_years;
  append_date(year > 0 ? year : 1 - year, in_cycle.month() / in_cycle.day(), out);
  return year > 0 ? "" : " BC";
}

}  // namespace

std::int32_t parse_date(std::string_view text) {
  scanner in = scan_finite(text);
  const std::int64_t date = days_with_era(read_date(in), in);
  in.require(date >= first_date && date <= last_date);
  return static_cast<std::int32_t>(date);
}

std::int64_t parse_time(std::string_view text) {
  scanner in{text, "not a valid time of the form HH:MM:SS"};
  const std::int64_t time = read_time(in);
  in.require(in.at_end());
  return time;
}

std::int64_t parse_timestamp(std::string_view text, zone kind) {
  scanner in = scan_finite(text);
  const written_date date = read_date(in);
  in.expect(" ");
  std::int64_t time = read_time(in);
  if (kind == zone::utc) time -= read_offset(in);
  const wide_count timestamp = wide_count{days_with_era(date, in)} * day_microseconds + time;
  in.require(timestamp >= first_timestamp && timestamp <= last_timestamp);
  return static_cast<std::int64_t>(timestamp);
}

void print_date(std::int32_t date, std::string& out) {
  const std::string_view era = print_day(date, out);
  out += era;
}

void print_time(std::int64_t time, std::string& out) {
  append_clock(time / second, true, out);
  if (time % second == 0) return;
  out += '.';
  append_padded(time % second, 6, out);
}

void print_timestamp(std::int64_t timestamp, zone kind, std::string& out) {
  const std::int64_t time = (timestamp % day_microseconds + day_microseconds) % day_microseconds;
  const std::string_view era = print_day((timestamp - time) / day_microseconds, out);
  out += ' ';
  print_time(time, out);
  if (kind == zone::utc) out += "+00";
  out += era;
}

void reject_infinity() { reject("std::chrono has no value for infinity"); }

}  // namespace pgflume::detail::calendar
