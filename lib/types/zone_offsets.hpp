#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "types/type_forms.hpp"

namespace pgflume::types {

/// A time zone's offset at every moment, from the changes that the server showed. Moments are
/// seconds since 1970, and offsets are seconds east of Greenwich.
///
/// It rests on three facts of the time zone database: no offset came back within three days, none
/// changed before 1840, and from 2100 on each zone follows one yearly rule.
class zone_offsets {
 public:
  struct change {
    std::int64_t moment;
    std::int32_t before;
    std::int32_t after;
  };

  /// Looking once in each `step` of these years finds every change. The last 28 have every calendar
  /// that a year can have.
  static constexpr int first_year = 1840;
  static constexpr int first_regular_year = 2101;
  static constexpr int end_year = first_regular_year + 28;
  static constexpr std::int64_t step = std::int64_t{1} << 18;

  static constexpr std::int64_t start_of(int year) noexcept {
    const std::chrono::sys_days day{std::chrono::year{year} / 1 / 1};
    return std::chrono::sys_seconds{day}.time_since_epoch().count();
  }

  /// Takes the changes in order, and the offsets before all history and at the start of `end_year`.
  /// Gives nothing if they show that a change was missed, or that the zone is not as described.
  static std::optional<zone_offsets> from(std::int32_t earliest, std::span<const change> changes,
                                          std::int32_t latest);

  std::int32_t at(std::int64_t moment) const noexcept;
  /// The offset of a time on the zone's clocks, unless they skipped it or showed it twice.
  std::optional<std::int32_t> of_local(std::int64_t clock) const noexcept;

 private:
  void repeat_regular_years();

  std::vector<std::int64_t> moments_;
  /// Before each of the moments, and after the last.
  std::vector<std::int32_t> offsets_;
};

/// Whether they are all that the client lacks to print a `timestamptz`.
inline bool needs_zone_offsets(const session_settings& settings) noexcept {
  return settings.has_iso_dates() && !is_utc(settings.time_zone);
}

/// As a `renderer` of `timestamptz`.
char* render_in_zone(std::string_view binary, const zone_offsets& zone, char* out) noexcept;

}  // namespace pgflume::types
