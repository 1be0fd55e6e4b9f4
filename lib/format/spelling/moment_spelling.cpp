#include "format/spelling/moment_spelling.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>

#include "base/ascii.hpp"
#include "types/codec/scanner.hpp"

namespace pgflume::format {
namespace {

constexpr int seconds_a_day = 86'400;

bool is_of_clock(char byte) noexcept { return ascii::is_digit(byte) || byte == ':' || byte == '.'; }

// Hours, minutes and seconds, as in 1, 0130, 1:30 or 01:30:00.
std::optional<int> take_seconds(std::string_view& text) noexcept {
  const std::string_view first = ascii::take_digits(text);
  if (first.empty() || first.size() > 6) return std::nullopt;
  const std::size_t split = 2 - first.size() % 2;
  std::array parts{first.substr(0, split), first.substr(split, 2),
                   first.substr(std::min(first.size(), split + 2))};
  for (std::size_t at = 1; first.size() <= 2 && at < 3 && ascii::take(text, ':'); ++at) {
    parts[at] = ascii::take_digits(text);
    if (parts[at].size() > 2) return std::nullopt;
  }
  const int minutes = ascii::value_of(parts[1]);
  const int seconds = ascii::value_of(parts[2]);
  if (minutes > 59 || seconds > 60) return std::nullopt;
  return (ascii::value_of(parts[0]) * 60 + minutes) * 60 + seconds;
}

}  // namespace

int number_of(std::string_view word, std::span<const std::string_view> names) noexcept {
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (ascii::is_word(word, names[at].substr(0, std::max<std::size_t>(word.size(), 3)))) {
      return static_cast<int>(at) + 1;
    }
  }
  return 0;
}

int month_of(std::string_view word) noexcept {
  static constexpr auto months = std::to_array<std::string_view>(
      {"january", "february", "march", "april", "may", "june", "july", "august", "september",
       "october", "november", "december"});
  return number_of(word, months);
}

bool is_weekday(std::string_view word) noexcept {
  static constexpr auto weekdays = std::to_array<std::string_view>(
      {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
  return number_of(word, weekdays) != 0;
}

bool names_utc(std::string_view word) noexcept {
  return ascii::is_among(word, {"z", "utc", "gmt", "ut", "uct", "zulu", "etc/utc", "etc/gmt"});
}

bool has_odd_clock(std::string_view text) noexcept {
  constexpr std::string_view shape = "0000-00-00 00:00:00";
  if (text.size() < shape.size()) return false;
  for (std::size_t at = 0; at < shape.size(); ++at) {
    if (ascii::is_digit(text[at]) != (shape[at] == '0')) return false;
  }
  const char mark = text[13];
  if (text[4] != '-' || text[7] != '-' || text[16] != mark) return false;
  return mark == '.' || mark == '-' || (mark == ':' && text[10] == '-');
}

bool moment_spelling::is_midnight() const noexcept {
  const bool is_twelve = ascii::is_word(half_day_, "am") && clock_.starts_with("12");
  return !ascii::is_word(half_day_, "pm") &&
         clock_.find_first_not_of("0:.", is_twelve ? 2 : 0) == clock_.npos;
}

bool moment_spelling::read(std::string_view text, bool has_date) {
  *this = {};
  if (!take_date(text) && !skip_to_clock(text, has_date)) return false;
  while (!text.empty()) {
    const char first = text.front();
    if (ascii::is_digit(first)) {
      if (has_clock()) return false;
      clock_ = ascii::take_while(text, is_of_clock);
    } else if (first == '+' || first == '-') {
      if (!take_offset(text)) return false;
    } else if (ascii::is_letter(first)) {
      if (!take_word(text)) return false;
    } else if (first == '(' && offset && text.ends_with(')')) {
      misleads = true;
      break;
    } else {
      text.remove_prefix(1);
    }
  }
  return true;
}

bool moment_spelling::take_date(std::string_view& text) noexcept {
  std::string_view rest = text;
  std::string_view year = ascii::take_digits(rest);
  std::string_view month;
  std::string_view day;
  if (year.size() == 8) {
    month = year.substr(4, 2);
    day = year.substr(6);
    year = year.substr(0, 4);
  } else if (ascii::take(rest, '-')) {
    month = ascii::take_digits(rest);
    if (ascii::take(rest, '-')) day = ascii::take_digits(rest);
  }
  if (year.size() < 4 || year.size() > 7 || month.size() > 2 || day.empty() || day.size() > 2) {
    return false;
  }
  year_ = ascii::value_of(year);
  month_ = ascii::value_of(month);
  day_ = ascii::value_of(day);
  date_ = text.substr(0, text.size() - rest.size());
  text = rest;
  return true;
}

// Whatever stands before the clock is left as it is.
bool moment_spelling::skip_to_clock(std::string_view& text, bool has_date) noexcept {
  std::size_t start = text.find(':');
  if (start == text.npos && !has_date) start = text.find_first_not_of("0123456789");
  if (start == text.npos || start == 0) return false;
  while (start != 0 && ascii::is_digit(text[start - 1])) --start;
  date_ = text.substr(0, start);
  text.remove_prefix(start);
  return true;
}

bool moment_spelling::take_offset(std::string_view& text) noexcept {
  const bool is_west = ascii::take_sign(text);
  ascii::take_while(text, ascii::is_space);
  const std::optional<int> size = take_seconds(text);
  if (!size || offset.value_or(0) != 0) return false;
  misleads |= offset.has_value();
  offset = is_west ? -*size : *size;
  return true;
}

bool moment_spelling::take_word(std::string_view& text) noexcept {
  std::string_view rest = text;
  const std::string_view letters = ascii::take_while(rest, ascii::is_letter);
  if (rest.starts_with('/')) {
    ascii::take_while(rest, [](char byte) { return !ascii::is_space(byte); });
  }
  const std::string_view word = text.substr(0, text.size() - rest.size());
  text = rest;
  if (ascii::is_among(word, {"am", "pm"})) {
    half_day_ = word;
  } else if (ascii::is_word(word, "bc")) {
    is_bc_ = true;
  } else if (ascii::is_among(word, {"t", "at", "on", "ad"}) || is_weekday(letters)) {
    return true;
  } else if (offset) {
    misleads = true;
  } else if (names_utc(word)) {
    offset = 0;
    // GMT1 says neither east nor west.
    if (ascii::take_digits(text).find_first_not_of('0') != text.npos) zone_name = word;
  } else {
    if (!zone_name.empty()) return false;
    // The digits of a name such as EST5EDT are no clock.
    if (!text.empty() && ascii::is_digit(text.front())) {
      ascii::take_while(text, [](char byte) { return !ascii::is_space(byte); });
    }
    zone_name = {word.data(), text.data()};
  }
  return true;
}

void moment_spelling::write(std::string& out) const {
  out.assign(date_);
  if (year_ != 0) out += ' ';
  out.append(clock_).append(half_day_.empty() ? "" : " ").append(half_day_);
  out += offset.value_or(0) < 0 ? " -" : " +";
  detail::append_clock(std::abs(offset.value_or(0)), false, out);
  if (is_bc_) out += " BC";
}

std::optional<int> moment_spelling::utc_seconds() const noexcept {
  if (!offset || std::abs(*offset) >= 16 * 3600) return std::nullopt;
  if (!has_clock()) return -*offset;
  std::string_view rest = clock_;
  std::optional<int> seconds = take_seconds(rest);
  const std::string_view whole = clock_.substr(0, clock_.size() - rest.size());
  const auto colons = std::count(whole.begin(), whole.end(), ':');
  // The server reads 10:30.5 as minutes and seconds.
  const bool has_seconds = colons == 2 || (colons == 0 && whole.size() == 6);
  if (!seconds || *seconds > seconds_a_day || whole.size() < 3) return std::nullopt;
  if (!rest.empty() && !(has_seconds && rest.starts_with('.'))) return std::nullopt;
  if (!half_day_.empty()) {
    if (*seconds >= 13 * 3600) return std::nullopt;
    *seconds = *seconds % (12 * 3600) + (ascii::is_word(half_day_, "pm") ? 12 * 3600 : 0);
  }
  return *seconds - *offset;
}

bool moment_spelling::may_change_day() const noexcept {
  const std::optional<int> seconds = utc_seconds();
  return !seconds || *seconds < 0 || *seconds >= seconds_a_day;
}

bool moment_spelling::write_in_utc(std::string& out) const {
  using namespace std::chrono;
  const std::optional<int> time = utc_seconds();
  if (!time || (year_ == 0 && !date_.empty())) return false;
  const int carry = *time < 0 ? -1 : *time / seconds_a_day;
  int number = is_bc_ ? 1 - year_ : year_;
  out.clear();
  if (year_ != 0) {
    // The calendar repeats every 400 years, and `year` is too narrow for the server's.
    const int cycles = number / 400 * 400;
    const year_month_day written = year{number - cycles} / month_ / day_;
    if (!written.ok()) return false;
    const year_month_day moved{sys_days{written} + days{carry}};
    number = static_cast<int>(moved.year()) + cycles;
    detail::append_date(number > 0 ? number : 1 - number, moved.month() / moved.day(), out);
    out += ' ';
  }
  detail::append_clock(*time - carry * seconds_a_day, true, out);
  out += clock_.substr(std::min(clock_.find('.'), clock_.size()));
  if (year_ != 0 && number <= 0) out += " BC";
  return true;
}

}  // namespace pgflume::format
