// Gets at Arrow's values, and refuses those whose meaning is lost or in doubt.
#include "format/read/arrow/source_value.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <string>

#include <pgflume/detail/calendar.hpp>
#include <pgflume/error.hpp>

#include "format/read/text_encoding.hpp"

namespace pgflume::format::arrow {
namespace {

// Calls `visit` for each member of a struct, each element of a list and each value of a map.
template <class Visit>
void for_each_part(const source_value& value, const Visit& visit) {
  const source_type& type = value.type();
  if (type.kind == source_type::record) {
    for (std::size_t at = 0; at < type.children.size(); ++at) visit(value.member(at));
  } else if (type.is_nested()) {
    const element_range all = value.elements();
    for (std::int64_t at = all.first; at < all.first + all.count; ++at) {
      const source_value each = value.element(at);
      visit(type.kind == source_type::map && !each.is_null() ? each.member(1) : each);
    }
  }
}

void check_map_keys(const source_value& map) {
  std::set<std::string> keys;
  const element_range all = map.elements();
  for (std::int64_t at = all.first; at < all.first + all.count; ++at) {
    const source_value entry = map.element(at);
    const source_value stored = entry.is_null() ? entry : entry.member(0);
    if (stored.is_null()) throw value_error{"has a key that is NULL"};
    check_meaning(stored);
    std::string key;
    print(stored, key);
    if (!keys.insert(key).second)
      throw value_error{std::string{"has the key "} + shown(key) + " more than once"};
  }
}

// The calendars agree from 15 October 1582. Before 1900 a timestamp is also off by the local mean
// time of its writer's zone.
void check_calendar(const source_value& moment) {
  const bool is_date = moment.type().kind == source_type::date;
  const int128 first_certain_day = is_date ? -141'427 : -25'567;
  if (moment.time().microseconds >= first_certain_day * detail::calendar::day_microseconds) return;
  throw value_error{std::string{"is in Spark's legacy calendar, which moves it if it is before "} +
                    (is_date ? "15 October 1582" : "1900") +
                    ": have Spark write it again with the rebase mode CORRECTED"};
}

}  // namespace

void source_value::refuse_index() {
  throw value_error{"the Arrow batch is damaged: an index points past its values"};
}

void source_value::look_through() {
  const source_type& values = type_->children.back();
  if (type_->kind == source_type::dictionary) {
    *this = {values, *array_->dictionary, static_cast<std::int64_t>(integer())};
    return;
  }
  const ArrowArray& ends = *array_->children[0];
  std::int64_t run = 0;
  for (std::int64_t last = ends.length; run < last;) {
    const std::int64_t middle = run + (last - run) / 2;
    if (load_signed(ends.buffers[1], ends.offset + middle, type_->children[0].width) > at_) {
      last = middle;
    } else {
      run = middle + 1;
    }
  }
  *this = {values, *array_->children[1], run};
}

double source_value::half_float() const noexcept {
  const auto bits = load<std::uint16_t>(array_->buffers[1], at_);
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31)
    size = fraction == 0 ? std::numeric_limits<double>::infinity()
                         : std::numeric_limits<double>::quiet_NaN();
  return bits >> 15 != 0 ? -size : size;
}

span_of_time source_value::interval() const {
  if (type_->kind == source_type::record) {
    const auto part = [&](std::string_view name) {
      const auto found = std::ranges::find(type_->children, name, &source_type::name);
      const source_value value = member(static_cast<std::size_t>(found - type_->children.begin()));
      if (!value.is_null() && value.type().kind == source_type::floating) {
        const double count = value.floating();
        const double first_inexact = value.type().width == 8 ? 0x1p53 : 0x1p24;
        if (std::abs(count) < first_inexact && std::trunc(count) == count)
          return static_cast<std::int64_t>(count);
        throw value_error{
            "has a part that is no whole number, or too large to be exact as a float"};
      }
      if (value.is_null() || value.integer() > INT64_MAX)
        throw value_error{"has a part that is NULL or too large"};
      return static_cast<std::int64_t>(value.integer());
    };
    return {part("months"), part("days"), part("microseconds")};
  }
  const char* const own = bytes().data();
  const auto word = [&](std::int64_t number) { return load<std::int32_t>(own, number); };
  if (type_->width == 4) return {word(0)};
  if (type_->width == 8) return {0, word(0), int128{word(1)} * 1000};
  if (type_->width == 12)
    return {load<std::uint32_t>(own, 0), load<std::uint32_t>(own, 1),
            int128{load<std::uint32_t>(own, 2)} * 1000};
  const span_of_time rest = from_units(load<std::int64_t>(own, 1), 1);
  return {word(0), word(1), rest.microseconds, rest.nanoseconds};
}

element_range source_value::elements() const noexcept {
  const std::int64_t width = type_->width;
  if (type_->layout == source_type::fixed) return {at_ * width, width};
  const std::int64_t first = load_signed(array_->buffers[1], at_, width);
  return {first, type_->layout == source_type::views
                     ? load_signed(array_->buffers[2], at_, width)
                     : load_signed(array_->buffers[1], at_ + 1, width) - first};
}

bool needs_meaning_check(const source_type& type) {
  return type.kind == source_type::map || type.has_legacy_calendar ||
         std::ranges::any_of(type.children, needs_meaning_check);
}

void check_meaning(const source_value& value) {
  if (value.is_null()) return;
  if (value.type().has_legacy_calendar) check_calendar(value);
  if (value.type().kind == source_type::map) check_map_keys(value);
  for_each_part(value, check_meaning);
}

void check_keys_are_certain(const source_value& value) {
  if (value.is_null() || !value.type().may_be_inferred) return;
  const std::vector<source_type>& members = value.type().children;
  for (std::size_t at = 0; value.type().kind == source_type::record && at < members.size(); ++at) {
    // A member with no type, of the only struct, can have come from no other document.
    const bool is_own_key = members[at].kind == source_type::null && value.is_alone();
    if (!is_own_key && value.member(at).is_null()) throw value_error{may_lack_key};
  }
  for_each_part(value, check_keys_are_certain);
}

}  // namespace pgflume::format::arrow
