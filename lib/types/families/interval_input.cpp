// Intervals as the postgres IntervalStyle prints them, such as `1 year -2 mons +04:05:06.7`, and
// with whole hours, minutes and seconds in words. No IntervalStyle or modifier reads these
// otherwise.
#include <algorithm>
#include <array>

#include "types/families/inputs.hpp"
#include "types/families/iso_reader.hpp"

namespace pgflume::types {
namespace {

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

}  // namespace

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

}  // namespace pgflume::types
