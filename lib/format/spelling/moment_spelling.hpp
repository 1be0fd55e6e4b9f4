#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/ascii.hpp"

namespace pgflume::format {

/// From 1, the name that this word is or shortens to three letters or more. Otherwise 0.
int number_of(std::string_view word, std::span<const std::string_view> names) noexcept;

int month_of(std::string_view word) noexcept;
bool is_weekday(std::string_view word) noexcept;

/// Whether any run of letters in the text passes the test.
template <class Test>
bool has_word(std::string_view text, Test passes) noexcept {
  while (!text.empty()) {
    ascii::take_while(text, [](char byte) { return !ascii::is_letter(byte); });
    if (!text.empty() && passes(ascii::take_while(text, ascii::is_letter))) return true;
  }
  return false;
}

/// Whether the word is a name of UTC.
bool names_utc(std::string_view word) noexcept;

/// Whether an ISO date and a time have other marks than the server's, as in DB2's
/// 2016-08-02-10.21.09.
bool has_odd_clock(std::string_view text) noexcept;

/// A time, with or without a date before it, taken apart to get at its zone. It borrows the text.
class moment_spelling {
 public:
  /// False if the text has neither an ISO date nor a clock's time, or has something unknown.
  bool read(std::string_view text, bool has_date);

  bool has_clock() const noexcept { return !clock_.empty(); }
  bool has_day() const noexcept { return year_ != 0; }
  /// True also where there is no clock.
  bool is_midnight() const noexcept;

  /// The moment with its offset in ISO 8601, and no other word about its zone.
  void write(std::string& out) const;
  /// The same moment in UTC, with no zone. False if its parts are not understood.
  bool write_in_utc(std::string& out) const;
  /// Whether UTC may have another date than the clock.
  bool may_change_day() const noexcept;

  /// As written: "CET" or "America/Lima". Empty beside an offset that only explains it.
  std::string_view zone_name;
  /// Seconds east of Greenwich.
  std::optional<int> offset;
  /// The zone is spelled as in GMT+0100, which the server takes for west, or has a remark.
  bool misleads = false;

 private:
  bool take_date(std::string_view& text) noexcept;
  bool skip_to_clock(std::string_view& text, bool has_date) noexcept;
  bool take_offset(std::string_view& text) noexcept;
  bool take_word(std::string_view& text) noexcept;
  /// Since the clock's midnight, so perhaps negative or over a day.
  std::optional<int> utc_seconds() const noexcept;

  std::string_view date_;
  std::string_view clock_;
  std::string_view half_day_;
  int year_ = 0;
  int month_ = 0;
  int day_ = 0;
  bool is_bc_ = false;
};

}  // namespace pgflume::format
