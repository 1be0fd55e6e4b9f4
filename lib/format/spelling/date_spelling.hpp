#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <pgflume/input_options.hpp>

namespace pgflume::format {

bool is_weekday(std::string_view word) noexcept;
/// A date as someone wrote it: three parts, and whatever stood around them.
class date_spelling {
 public:
  /// False unless the text has three such parts.
  bool read(std::string_view text);

  bool has_short_year() const noexcept;
  /// Whether a month's name or a leading year shows the order of the parts, whatever is asked for.
  bool shows_order() const noexcept;
  /// Nothing if the calendar has no such day.
  std::optional<std::chrono::year_month_day> in_order(date_order order) const noexcept;

  /// The day in ISO 8601, then the time and zone, which are left for the server to read.
  void write(std::chrono::year_month_day day, std::string& out) const;

 private:
  struct part {
    int value = 0;
    /// 0 for a month's name.
    std::size_t digits = 0;
  };

  bool take_number(std::string_view& text, char before);
  void take_word(std::string_view& text);
  void keep(std::string_view text);
  std::optional<std::chrono::year_month_day> day_of(part year, part month, part day) const noexcept;

  std::array<part, 3> parts_{};
  std::size_t count_ = 0;
  std::string rest_;
  bool has_era_ = false;
};

}  // namespace pgflume::format
