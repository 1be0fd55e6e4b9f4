#include <cstdlib>

#include <pgflume/codecs/interval.hpp>

#include "types/codec/scanner.hpp"

namespace pgflume {
namespace {

using detail::scanner;
using detail::wide_count;

constexpr std::int64_t second = 1'000'000;
constexpr std::int64_t minute = 60 * second;
constexpr std::int64_t hour = 60 * minute;

struct wide_interval {
  wide_count months = 0;
  wide_count days = 0;
  wide_count microseconds = 0;
};

// As in "-1 years +2 days -00:00:00.5". The only sql_standard text that passes is a time alone,
// which means the same in both styles.
wide_interval read_postgres_style(scanner& in) {
  wide_interval sum;
  do {
    const int sign = in.sign();
    const wide_count count = in.number(1, 10);
    if (in.skip(":")) {
      sum.microseconds = sign * (count * hour + in.minutes_and_seconds());
      break;
    }
    if (in.skip(" year")) {
      sum.months += sign * count * 12;
    } else if (in.skip(" mon")) {
      sum.months += sign * count;
    } else {
      in.expect(" day");
      sum.days += sign * count;
    }
    in.skip("s");
  } while (in.skip(" "));
  return sum;
}

wide_count read_iso_time(scanner& in) {
  wide_count microseconds = 0;
  do {
    const int sign = in.sign();
    const wide_count count = in.number(1, 10);
    if (in.skip("H")) {
      microseconds += sign * count * hour;
    } else if (in.skip("M")) {
      microseconds += sign * count * minute;
    } else {
      microseconds += sign * (count * second + in.fraction());
      in.expect("S");
    }
  } while (!in.at_end());
  return microseconds;
}

// As in "P-1Y2DT-0.5S", after the P.
wide_interval read_iso_style(scanner& in) {
  wide_interval sum;
  do {
    if (in.skip("T")) {
      sum.microseconds = read_iso_time(in);
      break;
    }
    const int sign = in.sign();
    const wide_count count = sign * in.number(1, 10);
    if (in.skip("Y")) {
      sum.months += count * 12;
    } else if (in.skip("M")) {
      sum.months += count;
    } else {
      in.expect("D");
      sum.days += count;
    }
  } while (!in.at_end());
  return sum;
}

}  // namespace

interval codec<interval>::from_text(std::string_view text) {
  if (text == "infinity" || text == "-infinity") reject_infinity();
  scanner in{text,
             "not a valid value in the postgres or iso_8601 IntervalStyle: set one of them, or ask "
             "for the binary format"};
  const wide_interval sum = in.skip("P") ? read_iso_style(in) : read_postgres_style(in);
  const interval value{static_cast<std::int32_t>(sum.months), static_cast<std::int32_t>(sum.days),
                       static_cast<std::int64_t>(sum.microseconds)};
  in.require(in.at_end() && value.months == sum.months && value.days == sum.days &&
             value.microseconds == sum.microseconds);
  require_finite(value);
  return value;
}

// ISO 8601 means the same under every IntervalStyle. The server reads each number as a double,
// so the hours are kept apart from the fraction.
void codec<interval>::to_text(const interval& value, std::string& out) {
  require_finite(value);
  const std::int64_t within_hour = std::abs(value.microseconds % hour);
  out.append("P").append(std::to_string(value.months));
  out.append("M").append(std::to_string(value.days));
  out.append("DT").append(std::to_string(value.microseconds / hour));
  out.append(value.microseconds < 0 ? "H-" : "H").append(std::to_string(within_hour / second));
  out += '.';
  detail::append_padded(within_hour % second, 6, out);
  out += 'S';
}

void codec<interval>::reject_infinity() {
  detail::reject("pgflume::interval has no value for infinity");
}

}  // namespace pgflume
