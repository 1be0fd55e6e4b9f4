// Intervals as the postgres IntervalStyle prints them, such as `1 year -2 mons +04:05:06.7`, and
// with whole hours, minutes and seconds in words. No IntervalStyle or modifier reads these
// otherwise.
#include <array>

#include "types/families/inputs.hpp"
#include "types/families/iso_reader.hpp"

namespace pgflume::types {
namespace {

struct interval_unit {
  std::string_view name;
  std::string_view short_name;
  std::int64_t months;
  std::int64_t days;
  std::int64_t seconds;
};

constexpr auto interval_units = std::to_array<interval_unit>({{"year", "year", 12, 0, 0},
                                                              {"month", "mon", 1, 0, 0},
                                                              {"day", "day", 0, 1, 0},
                                                              {"hour", "hour", 0, 0, 3600},
                                                              {"minute", "min", 0, 0, 60},
                                                              {"second", "sec", 0, 0, 1}});
constexpr std::size_t first_clock_unit = 3;

class interval_sum {
 public:
  // Each unit may come once, from the largest down.
  bool add_count(std::int64_t count, std::string_view unit) noexcept {
    if (unit.ends_with('s')) unit.remove_suffix(1);
    while (next_unit_ < interval_units.size()) {
      const interval_unit& each = interval_units[next_unit_++];
      if (unit != each.name && unit != each.short_name) continue;
      months_ += count * each.months;
      days_ += count * each.days;
      time_ += count * each.seconds * iso_reader::second;
      return true;
    }
    return false;
  }

  // `rest` follows the hours. With only one colon, a modifier could make them minutes.
  bool add_clock(std::int64_t sign, std::int64_t hours, std::string_view rest) noexcept {
    iso_reader in{rest};
    time_ = sign * (hours * 3600 * iso_reader::second + in.within_hour());
    return in.is_whole() && rest.size() > 3 && next_unit_ <= first_clock_unit;
  }

  char* put(char* out) const noexcept {
    out = put_big_endian(static_cast<std::int32_t>(days_), put_big_endian(time_, out));
    return put_big_endian(static_cast<std::int32_t>(months_), out);
  }

 private:
  std::size_t next_unit_ = 0;
  std::int64_t months_ = 0;
  std::int64_t days_ = 0;
  std::int64_t time_ = 0;
};

}  // namespace

char* convert_interval(std::string_view text, const conversion_rules& /*rules*/,
                       char* out) noexcept {
  // Under the SQL standard's style, a leading minus that is the only sign holds for every part.
  const bool has_lone_minus = text.starts_with('-') && text.find_first_of("+-", 1) == text.npos;
  interval_sum sum;
  while (true) {
    const std::int64_t sign = ascii::take_sign(text) ? -1 : 1;
    const std::string_view number = ascii::take_digits(text);
    // With eight digits, no sum overflows.
    if (number.empty() || number.size() > 8) return nullptr;
    const std::int64_t count = ascii::value_of(number);
    if (!ascii::take(text, ' ')) return sum.add_clock(sign, count, text) ? sum.put(out) : nullptr;
    if (!sum.add_count(sign * count, ascii::take_while(text, ascii::is_letter))) return nullptr;
    if (text.empty()) return sum.put(out);
    if (has_lone_minus || !ascii::take(text, ' ')) return nullptr;
  }
}

}  // namespace pgflume::types
