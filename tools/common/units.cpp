#include "common/units.hpp"

#include <cmath>
#include <iomanip>
#include <sstream>

namespace pgflume::tools {

std::string with_commas(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string with_decimals(double number, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << number;
  return text.str();
}

std::string count_of(std::uint64_t number, const std::string& noun) {
  return with_commas(number) + ' ' + noun + (number == 1 ? "" : "s");
}

std::string as_clock(seconds time) {
  const long long total = std::llround(time.count());
  std::ostringstream text;
  text << std::setfill('0');
  if (total >= 3600) text << total / 3600 << ':' << std::setw(2);
  text << total / 60 % 60 << ':' << std::setw(2) << total % 60;
  return text.str();
}

std::string as_rate(std::uint64_t bytes, seconds time) {
  const double megabytes = static_cast<double>(bytes) / 1e6;
  return with_decimals(time.count() > 0 ? megabytes / time.count() : 0, 1) + " MB/s";
}

}  // namespace pgflume::tools
