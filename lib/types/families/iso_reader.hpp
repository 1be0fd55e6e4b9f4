#pragma once

#include <chrono>

#include <pgflume/detail/calendar.hpp>

#include "base/ascii.hpp"

namespace pgflume::types {

/// Reads ISO 8601 with a year of four digits, which the server reads alike under every DateStyle.
/// After a mismatch its numbers mean nothing, and `is_whole` is false.
class iso_reader {
 public:
  static constexpr std::int64_t second = 1'000'000;

  explicit iso_reader(std::string_view text) noexcept : rest_(text) {}

  bool at_end() const noexcept { return rest_.empty(); }
  bool is_whole() const noexcept { return is_valid_ && at_end(); }
  bool take(char byte) noexcept { return ascii::take(rest_, byte); }
  void require(bool condition) noexcept { is_valid_ &= condition; }

  /// Days since 2000.
  std::int64_t date() noexcept {
    const int century = pair(99);
    const int year = century * 100 + pair(99);
    require(take('-'));
    const auto month = static_cast<unsigned>(pair(12));
    require(take('-'));
    const auto day = static_cast<unsigned>(pair(31));
    const auto date = std::chrono::year{year} / std::chrono::month{month} / std::chrono::day{day};
    require(year != 0 && date.ok());
    if (!is_valid_) return 0;
    return std::chrono::sys_days{date}.time_since_epoch().count() - detail::calendar::epoch_days;
  }

  /// Microseconds since midnight.
  std::int64_t time() noexcept {
    const std::int64_t hours = pair(24);
    const std::int64_t time = hours * 3600 * second + within_hour();
    require(time <= detail::calendar::day_microseconds);
    return time;
  }

  /// Microseconds, from the colon after the hours on.
  std::int64_t within_hour() noexcept {
    require(take(':'));
    std::int64_t time = pair(59) * (60 * second);
    if (take(':')) {
      time += pair(59) * second;
      if (take('.')) time += fraction();
    }
    return time;
  }

  /// Seconds east of Greenwich.
  std::int32_t offset() noexcept {
    if (take('Z')) return 0;
    const bool west = take('-');
    require(west || take('+'));
    std::int32_t offset = pair(15) * 3600;
    if (take(':')) {
      offset += pair(59) * 60;
      if (take(':')) offset += pair(59);
    } else if (!at_end()) {
      offset += pair(59) * 60;
    }
    return west ? -offset : offset;
  }

  std::int64_t timestamp() noexcept {
    const std::int64_t midnight = date() * detail::calendar::day_microseconds;
    if (at_end()) return midnight;
    require(take(' ') || take('T'));
    return midnight + time();
  }

 private:
  int pair(int largest) noexcept {
    if (rest_.size() < 2 || !ascii::is_digit(rest_[0]) || !ascii::is_digit(rest_[1])) {
      is_valid_ = false;
      return 0;
    }
    const int value = (rest_[0] - '0') * 10 + (rest_[1] - '0');
    rest_.remove_prefix(2);
    require(value <= largest);
    return value;
  }

  // The server rounds more than six digits in floating point.
  std::int64_t fraction() noexcept {
    const std::string_view digits = ascii::take_digits(rest_);
    require(!digits.empty() && digits.size() <= 6);
    if (!is_valid_) return 0;
    std::int64_t value = ascii::value_of(digits);
    for (std::size_t places = digits.size(); places < 6; ++places) value *= 10;
    return value;
  }

  std::string_view rest_;
  bool is_valid_ = true;
};

}  // namespace pgflume::types
