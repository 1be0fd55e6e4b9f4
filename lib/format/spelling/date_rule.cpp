// Finds the order of a date's parts, and writes the date in ISO 8601.
#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "base/ascii.hpp"
#include "base/remedy_text.hpp"
#include "format/spelling/column_rule.hpp"
#include "format/spelling/moment_spelling.hpp"
#include "types/codec/scanner.hpp"

namespace pgflume::format {
namespace {

constexpr auto fillers = std::to_array<std::string_view>({"st", "nd", "rd", "th", "of"});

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

// A date as someone wrote it: three parts, and whatever stood around them.
class date_spelling {
 public:
  // False unless the text has three such parts.
  bool read(std::string_view text) {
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
        // The server skips any punctuation here, but for a colon within the date.
        before = text.front();
        if ((before & 0x80) != 0 || (before == ':' && count_ != 0)) return false;
        text.remove_prefix(1);
      }
    }
    keep(without_lead_in(text));
    return std::ranges::count(parts_, 0U, &part::digits) < 2;
  }

  bool has_short_year() const noexcept {
    return std::all_of(parts_.begin(), parts_.end(), [](part each) { return each.digits <= 2; });
  }

  // 12/31/202 is far more often a slip than a date of antiquity.
  bool lacks_a_digit() const noexcept {
    return !has_era_ && std::ranges::count(parts_, 3U, &part::digits) != 0;
  }

  // Whether a month's name or a leading year shows the order of the parts, whatever is asked for.
  bool shows_order() const noexcept {
    if (has_short_year()) return false;
    return parts_[0].digits > 2 || std::ranges::count(parts_, 0U, &part::digits) != 0;
  }

  // Nothing if the calendar has no such day.
  std::optional<std::chrono::year_month_day> in_order(date_order order) const noexcept {
    const auto [first, second, third] = parts_;
    const auto* const name = std::ranges::find(parts_, 0U, &part::digits);
    if (name != parts_.end()) {
      const part early = name == parts_.begin() ? second : first;
      const part late = name == &parts_.back() ? second : third;
      const bool year_is_early =
          has_short_year() ? order == date_order::year_month_day : early.digits > 2;
      return year_is_early ? day_of(early, *name, late) : day_of(late, *name, early);
    }
    if (first.digits > 2 || order == date_order::year_month_day)
      return day_of(first, second, third);
    return order == date_order::day_month_year ? day_of(third, second, first)
                                               : day_of(third, first, second);
  }

  // The day in ISO 8601, then the time and zone, which are left for the server to read.
  void write(std::chrono::year_month_day day, std::string& out) const {
    out.clear();
    detail::append_date(static_cast<int>(day.year()), day.month() / day.day(), out);
    out += rest_;
  }

 private:
  struct part {
    int value = 0;
    // 0 for a month's name.
    std::size_t digits = 0;
  };

  bool take_number(std::string_view& text, char before) {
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

  void take_word(std::string_view& text) {
    if (ascii::is_word(text.substr(1, 3), ".m.")) {
      keep(text.substr(0, 4));
      text.remove_prefix(4);
      return;
    }
    const std::string_view word = ascii::take_while(text, ascii::is_letter);
    if (const int month = month_of(word)) {
      parts_[count_++] = {month, 0};
    } else if (names_utc(word) && text.starts_with('-')) {
      keep(word);
      keep(take_offset(text));
    } else if (!is_weekday(word) && number_of(word, fillers) == 0) {
      keep(word);
    }
  }

  void keep(std::string_view text) {
    // What the server would refuse in a time. The last two are no-break spaces in UTF-8.
    static constexpr auto changes = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"a.m.", "AM"}, {"p.m.", "PM"}, {"\xe2\x80\xaf", " "}, {"\xc2\xa0", " "}});
    if (!text.empty()) rest_ += ' ';
    while (!text.empty()) {
      has_era_ |= ascii::is_word(text.substr(0, 2), "bc");
      const auto* const change =
          std::find_if(changes.begin(), changes.end(), [&](const auto& each) {
            return ascii::is_word(text.substr(0, each.first.size()), each.first);
          });
      rest_ += change == changes.end() ? text.substr(0, 1) : change->second;
      text.remove_prefix(change == changes.end() ? 1 : change->first.size());
    }
  }

  std::optional<std::chrono::year_month_day> day_of(part year, part month,
                                                    part day) const noexcept {
    if (month.digits > 2 || day.digits > 2 || year.digits > 4) return std::nullopt;
    // The server's own rule.
    if (year.digits <= 2 && !has_era_) year.value += year.value < 70 ? 2000 : 1900;
    const auto in_year = [&](int number) {
      return std::chrono::year{number} / month.value / day.value;
    };
    if (year.value == 0 || !in_year(has_era_ ? 1 - year.value : year.value).ok())
      return std::nullopt;
    return in_year(year.value);
  }

  std::array<part, 3> parts_{};
  std::size_t count_ = 0;
  std::string rest_;
  bool has_era_ = false;
};

message_text remedy_for(date_order order) {
  if (order == date_order::year_month_day) return remedy_text("input.dates", "year_month_day");
  return order == date_order::day_month_year ? remedy_text("input.dates", "day_month_year")
                                             : remedy_text("input.dates", "month_day_year");
}

class date_rule final : public column_rule {
 public:
  using column_rule::column_rule;

  // What has no reading is left for the server to refuse.
  verdict look(std::string_view text, std::uint64_t line, std::string& result) override {
    if (!spelling_.read(text)) return verdict::unchanged;
    if (spelling_.lacks_a_digit())
      return refuse(text, " has a year of three digits: write all four");
    if (spelling_.shows_order()) {
      const auto day = spelling_.in_order(date_order::year_month_day);
      return day ? accept(*day, text, result) : verdict::unchanged;
    }
    if (file_.dates) return read_in(*file_.dates, text, result);
    if (!spelling_.has_short_year()) return detect(text, line, result);
    return refuse(text, " has a year of two digits: give " +
                            remedy_text("input.dates", "day_month_year") + ", " +
                            remedy_choice("input.dates", "month_day_year", "year_month_day"));
  }

 private:
  verdict read_in(date_order order, std::string_view text, std::string& result) {
    if (const auto day = spelling_.in_order(order)) return accept(*day, text, result);
    return refuse(text, " is not a date under " + remedy_for(order));
  }

  verdict detect(std::string_view text, std::uint64_t line, std::string& result) {
    constexpr convention::way day_leads = convention::way::day_first;
    const auto day_first = spelling_.in_order(date_order::day_month_year);
    const auto month_first = spelling_.in_order(date_order::month_day_year);
    if (day_first == month_first) {
      return day_first ? accept(*day_first, text, result) : verdict::unchanged;
    }
    if (day_first && month_first) {
      const std::optional<convention::way> way = follow(text, line);
      if (way) return accept(way == day_leads ? *day_first : *month_first, text, result);
      return refuse(text, " could have the day or the month first" + date_remedy());
    }
    if (show(day_first ? day_leads : convention::way::month_first, text, line))
      return accept(day_first ? *day_first : *month_first, text, result);
    const std::string proof = known_.proof.cited();
    return refuse(text, (day_first ? " has the day first, but " + proof + " has the month first"
                                   : " has the month first, but " + proof + " has the day first") +
                            date_remedy());
  }

  verdict accept(std::chrono::year_month_day day, std::string_view text, std::string& result) {
    spelling_.write(day, result);
    const bool is_short = spelling_.has_short_year();
    if (!is_noted_ && file_.note && (is_short || !file_.dates)) {
      is_noted_ = true;
      file_.note({"normalized",
                  naming(name_, text) + " is read as " + result +
                      (is_short ? "; years of two digits are 1970 to 2069"
                                : ", and others like it likewise"),
                  name_ + (is_short ? " in two digits" : "")});
    }
    return verdict::normalized;
  }

  bool is_noted_ = false;
  date_spelling spelling_;
};

}  // namespace

owned_rule make_date_rule(const std::string& column, file_spelling& file) {
  return std::make_unique<date_rule>(column, file);
}

}  // namespace pgflume::format
