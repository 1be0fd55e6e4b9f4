#include "format/read/arrow/source_value.hpp"

#include <cmath>
#include <limits>

#include <pgflume/error.hpp>

namespace pgflume::format::arrow {
namespace {

span_of_time from_units(int128 count, std::int64_t unit) noexcept {
  if (unit != 1) return {.microseconds = count * (unit / 1000)};
  const auto nanoseconds = static_cast<std::int64_t>(count);
  const auto rest = static_cast<int>(nanoseconds % 1000);
  return {.microseconds = nanoseconds / 1000 - (rest < 0 ? 1 : 0),
          .nanoseconds = rest < 0 ? rest + 1000 : rest};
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

std::string_view source_value::bytes() const noexcept {
  const auto part = [&](std::int64_t buffer, std::int64_t start, std::int64_t size) {
    if (size <= 0) return std::string_view{""};
    return std::string_view{static_cast<const char*>(array_->buffers[buffer]) + start,
                            static_cast<std::size_t>(size)};
  };
  const void* const places = array_->buffers[1];
  if (type_->layout == source_type::fixed) return part(1, at_ * type_->width, type_->width);
  if (type_->layout == source_type::offsets) {
    const std::int64_t start = load_signed(places, at_, type_->width);
    return part(2, start, load_signed(places, at_ + 1, type_->width) - start);
  }
  // A view is its length, and then up to 12 bytes, or else 4 of them, a buffer and an offset.
  const auto word = [&](std::int64_t number) {
    return std::int64_t{load<std::int32_t>(places, 4 * at_ + number)};
  };
  return word(0) <= 12 ? part(1, 16 * at_ + 4, word(0)) : part(2 + word(2), word(3), word(0));
}

span_of_time source_value::interval() const {
  if (type_->kind == source_type::record) {
    const auto part = [&](std::size_t index) {
      const source_value value = member(index);
      if (value.is_null() || value.integer() > INT64_MAX)
        throw value_error{"has a part that is NULL or too large"};
      return static_cast<std::int64_t>(value.integer());
    };
    return {part(0), part(1), part(2)};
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

span_of_time source_value::time() const {
  return type_->unit != 0 ? from_units(integer(), type_->unit) : interval();
}

int source_value::infinity() const noexcept {
  if (type_->is_exported ||
      (type_->kind != source_type::date && type_->kind != source_type::timestamp))
    return 0;
  // In nanoseconds those are ordinary moments, at which pandas has its first and last.
  const int128 largest = type_->width == 4 ? INT32_MAX : INT64_MAX;
  return type_->unit == 1 ? 0 : integer() == largest ? 1 : integer() == -largest ? -1 : 0;
}

element_range source_value::elements() const noexcept {
  const std::int64_t width = type_->width;
  if (type_->layout == source_type::fixed) return {at_ * width, width};
  const std::int64_t first = load_signed(array_->buffers[1], at_, width);
  return {first, type_->layout == source_type::views
                     ? load_signed(array_->buffers[2], at_, width)
                     : load_signed(array_->buffers[1], at_ + 1, width) - first};
}

}  // namespace pgflume::format::arrow
