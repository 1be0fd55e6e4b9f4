#include "types/zone_offsets.hpp"

#include <algorithm>

namespace pgflume::types {
namespace {

// The calendar, with its days of the week, repeats after so many years.
constexpr int years_in_cycle = 400;

bool have_same_calendar(int one, int other) noexcept {
  constexpr std::int64_t week = 7 * std::int64_t{86'400};
  return std::chrono::year{one}.is_leap() == std::chrono::year{other}.is_leap() &&
         (zone_offsets::start_of(one) - zone_offsets::start_of(other)) % week == 0;
}

}  // namespace

std::optional<zone_offsets> zone_offsets::from(std::int32_t earliest,
                                               std::span<const change> changes,
                                               std::int32_t latest) {
  zone_offsets zone;
  zone.offsets_.push_back(earliest);
  for (const change& each : changes) {
    if (each.moment >= start_of(end_year)) break;
    if (each.before != zone.offsets_.back()) return std::nullopt;
    if (!zone.moments_.empty() && each.moment - zone.moments_.back() < step) return std::nullopt;
    zone.moments_.push_back(each.moment);
    zone.offsets_.push_back(each.after);
  }
  const auto is_wild = [](std::int32_t offset) { return offset < -57'600 || offset > 57'600; };
  if (zone.offsets_.back() != latest || std::ranges::any_of(zone.offsets_, is_wild)) {
    return std::nullopt;
  }
  for (int year = first_regular_year; year < end_year; ++year) {
    if (zone.at(start_of(year)) != latest) return std::nullopt;
  }
  zone.repeat_regular_years();
  return zone;
}

void zone_offsets::repeat_regular_years() {
  const std::size_t known = moments_.size();
  for (int year = end_year; year < first_regular_year + years_in_cycle; ++year) {
    int model = first_regular_year;
    while (!have_same_calendar(model, year)) ++model;
    const std::int64_t start = start_of(model);
    const std::int64_t end = start_of(model + 1);
    for (std::size_t at = 0; at < known; ++at) {
      if (moments_[at] <= start || moments_[at] > end) continue;
      moments_.push_back(moments_[at] - start + start_of(year));
      offsets_.push_back(offsets_[at + 1]);
    }
  }
}

std::int32_t zone_offsets::at(std::int64_t moment) const noexcept {
  constexpr std::int64_t start = start_of(first_regular_year);
  constexpr std::int64_t cycle = start_of(first_regular_year + years_in_cycle) - start;
  if (moment >= start) moment = start + (moment - start) % cycle;
  const auto next = std::ranges::upper_bound(moments_, moment);
  return offsets_[static_cast<std::size_t>(next - moments_.begin())];
}

std::optional<std::int32_t> zone_offsets::of_local(std::int64_t clock) const noexcept {
  constexpr std::int64_t day = 86'400;
  const std::int32_t before = at(clock - day);
  const std::int32_t after = at(clock + day);
  if (before == after) return before;
  const std::int32_t offset = at(clock - before);
  return offset == at(clock - after) ? std::optional{offset} : std::nullopt;
}

}  // namespace pgflume::types
