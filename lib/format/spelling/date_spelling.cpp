#include "format/spelling/date_spelling.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "base/ascii.hpp"
#include "format/spelling/moment_spelling.hpp"
#include "types/codec/scanner.hpp"

namespace pgflume::format {
namespace {

constexpr auto months =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});
constexpr auto weekdays = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
constexpr auto fillers = std::to_array<std::string_view>({"st", "nd", "rd", "th", "of"});

// From 1, the name that this word is or shortens to three letters or more. Otherwise 0.
int number_of(std::string_view word, std::span<const std::string_view> names) noexcept {
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (ascii::is_word(word, names[at].substr(0, std::max<std::size_t>(word.size(), 3)))) {
      return static_cast<int>(at) + 1;
    }
  }
  return 0;
}

bool joins_parts(char byte) noexcept { return byte == '/' || byte == '-' || byte == '.'; }

std::string_view take_offset(std::string_view& text) noexcept {
  const char* const start = text.data();
  ascii::take_sign(text);
  ascii::take_while(text, [](char byte) { return ascii::is_digit(byte) || byte == ':'; });
  return {start, text.data()};
}

std::string_view without_lead_in(std::string_view time) noexcept {
  if (number_of(time.substr(0, 2), fillers) != 0 &&
      (time.size() == 2 || !ascii::is_letter(time[2]))) {
    time.remove_prefix(2);
  }
  if (time == "." || time.starts_with(". ") || time.starts_with(".,") || time.starts_with(':')) {
    time.remove_prefix(1);
  }
  ascii::take(time, ',');
  return ascii::trimmed(time);
}

}  // namespace

bool is_weekday(std::string_view word) noexcept { return number_of(word, weekdays) != 0; }

bool date_spelling::read(std::string_view text) {
  count_ = 0;
  rest_.clear();
  has_era_ = false;
  char before = ' ';
  while (count_ < parts_.size()) {
    if (text.empty()) return false;
    if (ascii::is_digit(text.front())) {
      if (!take_number(text, before)) return false;
    } else if (ascii::is_letter(text.front())) {
      take_word(text);
    } else if (text.front() == '+' || (text.front() == '-' && count_ == 0)) {
      keep(take_offset(text));
    } else {
      // The server skips any punctuation here.
      before = text.front();
      if ((before & 0x80) != 0) return false;
      text.remove_prefix(1);
    }
  }
  keep(without_lead_in(text));
  return std::count_if(parts_.begin(), parts_.end(), [](part each) { return each.digits == 0; }) <
         2;
}

bool date_spelling::take_number(std::string_view& text, char before) {
  const char* const start = text.data();
  const std::string_view digits = ascii::take_digits(text);
  if (text.starts_with(':') && digits.size() <= 2 && !joins_parts(before)) {
    ascii::take_while(text, [](char byte) { return !ascii::is_space(byte) && byte != ','; });
    if (text.starts_with(" +") || text.starts_with(" -")) {
      text.remove_prefix(1);
      take_offset(text);
    }
    keep({start, text.data()});
  } else if (digits.size() == 6 && count_ == 0 && (text.empty() || !joins_parts(text.front()))) {
    for (; count_ < 3; ++count_)
      parts_[count_] = {ascii::value_of(digits.substr(2 * count_, 2)), 2};
  } else if (digits.size() <= 7) {
    parts_[count_++] = {ascii::value_of(digits), digits.size()};
  } else {
    return false;
  }
  return true;
}

void date_spelling::take_word(std::string_view& text) {
  if (ascii::is_word(text.substr(1, 3), ".m.")) {
    keep(text.substr(0, 4));
    text.remove_prefix(4);
    return;
  }
  const std::string_view word = ascii::take_while(text, ascii::is_letter);
  if (const int month = number_of(word, months)) {
    parts_[count_++] = {month, 0};
  } else if (names_utc(word) && text.starts_with('-')) {
    keep(word);
    keep(take_offset(text));
  } else if (!is_weekday(word) && number_of(word, fillers) == 0) {
    keep(word);
  }
}

void date_spelling::keep(std::string_view text) {
  // What the server would refuse in a time. The last two are no-break spaces in UTF-8.
  static constexpr auto changes = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"a.m.", "AM"}, {"p.m.", "PM"}, {"\xe2\x80\xaf", " "}, {"\xc2\xa0", " "}});
  if (!text.empty()) rest_ += ' ';
  while (!text.empty()) {
    has_era_ |= ascii::is_word(text.substr(0, 2), "bc");
    const auto* const change = std::find_if(changes.begin(), changes.end(), [&](const auto& each) {
      return ascii::is_word(text.substr(0, each.first.size()), each.first);
    });
    rest_ += change == changes.end() ? text.substr(0, 1) : change->second;
    text.remove_prefix(change == changes.end() ? 1 : change->first.size());
  }
}

bool date_spelling::has_short_year() const noexcept {
  return std::all_of(parts_.begin(), parts_.end(), [](part each) { return each.digits <= 2; });
}

bool date_spelling::shows_order() const noexcept {
  if (has_short_year()) return false;
  return parts_[0].digits > 2 ||
         std::any_of(parts_.begin(), parts_.end(), [](part each) { return each.digits == 0; });
}

std::optional<std::chrono::year_month_day> date_spelling::in_order(
    date_order order) const noexcept {
  const auto [first, second, third] = parts_;
  const auto* const name =
      std::find_if(parts_.begin(), parts_.end(), [](part each) { return each.digits == 0; });
  if (name != parts_.end()) {
    const part early = name == parts_.begin() ? second : first;
    const part late = name == &parts_.back() ? second : third;
    const bool year_is_early =
        has_short_year() ? order == date_order::year_month_day : early.digits > 2;
    return year_is_early ? day_of(early, *name, late) : day_of(late, *name, early);
  }
  if (first.digits > 2 || order == date_order::year_month_day) return day_of(first, second, third);
  return order == date_order::day_month_year ? day_of(third, second, first)
                                             : day_of(third, first, second);
}

std::optional<std::chrono::year_month_day> date_spelling::day_of(part year, part month,
                                                                 part day) const noexcept {
  if (month.digits > 2 || day.digits > 2 || year.digits > 4) return std::nullopt;
  // The server's own rule.
  if (year.digits <= 2 && !has_era_) year.value += year.value < 70 ? 2000 : 1900;
  const auto in_year = [&](int number) {
    return std::chrono::year{number} / month.value / day.value;
  };
  if (year.value == 0 || !in_year(has_era_ ? 1 - year.value : year.value).ok()) return std::nullopt;
  return in_year(year.value);
}

void date_spelling::write(std::chrono::year_month_day day, std::string& out) const {
  out.clear();
  detail::append_date(static_cast<int>(day.year()), day.month() / day.day(), out);
  out += rest_;
}

}  // namespace pgflume::format
