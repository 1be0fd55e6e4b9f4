// The plans for Arrow's numbers, dates, times and intervals.
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include <pgflume/detail/calendar.hpp>

#include "base/remedy_text.hpp"
#include "format/read/arrow/value_plan.hpp"
#include "types/binary_numeric.hpp"

namespace pgflume::format::arrow {
namespace {

namespace calendar = detail::calendar;
namespace oids = detail::oids;
using types::put_big_endian;
using enum source_type::kind_type;

std::string text_of(const source_value& value) {
  std::string text;
  print(value, text);
  return text;
}

[[gnu::noinline]] int128 whole_number_of(const source_value& value, bool rounds) {
  if (value.type().kind == floating) {
    const double number = value.floating();
    if (!(std::abs(number) < 1e20)) throw value_error{out_of_range};
    if (!rounds && std::trunc(number) != number) throw value_error{would_round};
    return static_cast<int128>(std::nearbyint(number));
  }
  const std::string text = text_of(value);
  if (!rounds && has_more_decimals(text, 0)) throw value_error{would_round};
  const std::optional<std::int64_t> number = round_to_integer(text, false);
  if (!number) throw value_error{out_of_range};
  return *number;
}

template <class Integer>
owned_plan integer_plan(oid type, bool rounds) {
  return make_fixed_plan(type, [type, rounds](const source_value& value, char* out) {
    const int128 number =
        value.type().kind == integer ? value.integer() : whole_number_of(value, rounds);
    const int128 largest = type == oids::boolean ? 1 : std::numeric_limits<Integer>::max();
    if (number < std::numeric_limits<Integer>::min() || number > largest)
      throw value_error{out_of_range};
    return put_big_endian(static_cast<Integer>(number), out);
  });
}

// A decimal fits a float whose shortest digits are the decimal's.
template <class Float>
[[gnu::noinline]] Float float_of(const source_value& value, bool rounds) {
  if (value.type().kind == integer) {
    const auto number = static_cast<Float>(value.integer());
    if (!rounds && static_cast<int128>(number) != value.integer()) throw value_error{would_round};
    return number;
  }
  const std::string text = text_of(value);
  Float number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{})
    throw value_error{out_of_range};
  if (!rounds && !has_digits_of(number, text)) throw value_error{would_round};
  return number;
}

template <class Float, class Bits>
owned_plan float_plan(oid type, bool rounds) {
  return make_fixed_plan(type, [rounds](const source_value& value, char* out) {
    if (value.type().kind != floating)
      return put_big_endian(std::bit_cast<Bits>(float_of<Float>(value, rounds)), out);
    const double wide = value.floating();
    if (std::isfinite(wide) && std::abs(wide) > std::numeric_limits<Float>::max())
      throw value_error{out_of_range};
    const auto number = static_cast<Float>(wide);
    if (!rounds && number != wide && !std::isnan(wide)) throw value_error{would_round};
    return put_big_endian(std::bit_cast<Bits>(number), out);
  });
}

// Gives up on a value with more than `most_decimals`, or more digits than 64 bits hold.
char* put_units(const source_value& value, int most_decimals, char* out) {
  int128 units = value.integer();
  int scale = value.type().scale;
  for (int zeros = value.type().is_padded() ? 16 : 0; zeros != 0; zeros /= 2) {
    const int128 power = wide_powers_of_ten[static_cast<std::size_t>(zeros)];
    if (zeros > scale || units % power != 0) continue;
    units /= power;
    scale -= zeros;
  }
  if (units < INT64_MIN || units > INT64_MAX || scale > most_decimals) return nullptr;
  std::array<char, types::numeric::units_room> room;
  const auto small = static_cast<std::int64_t>(units);
  return std::ranges::copy(types::numeric::put_units(small, scale, room), out).out;
}

// The server would round to the column's scale. It refuses too many digits before the point itself.
class numeric_plan final : public text_plan {
 public:
  numeric_plan(const source_type& source, const types::type_tree& type, int scale)
      : text_plan(type),
        scale_(scale),
        takes_units_(type.scalar == oids::numeric &&
                     (source.kind == integer || source.kind == decimal) && source.width <= 16 &&
                     source.scale >= 0 &&
                     (source.is_padded() || source.scale <= std::min(scale, 18))) {}

  bool append_binary(const source_value& value, types::string_tail& out) const override {
    std::array<char, types::numeric::units_room> room;
    const char* const end = takes_units_ ? put_units(value, scale_, room.data()) : nullptr;
    if (end == nullptr) return text_plan::append_binary(value, out);
    const std::string_view binary{room.data(), end};
    out.append_word(binary.size());
    out.append(binary);
    return true;
  }

  void append_text(const source_value& value, std::string& out) const override {
    const std::string text = text_of(value);
    if (has_more_decimals(text, scale_)) throw value_error{would_round};
    out += text;
  }

  bool prefers_text() const noexcept override { return !takes_units_; }

  std::size_t widest() const noexcept override {
    return takes_units_ ? types::numeric::units_room : 0;
  }
  bool put_column(source_column values, row_ends ends) const override {
    return put_each(values, ends, [this](const source_value& value, char* at) {
      return put_units(value, scale_, at);
    });
  }

 private:
  int scale_;
  bool takes_units_;
};

/// The smallest step of a column, in microseconds, or this if values may be rounded. The server
/// then rounds to the column's own step.
constexpr std::int64_t any_step = 0;

// A half goes to the even microsecond, as in the server's reading of text.
int128 whole_microseconds(const span_of_time& span, bool rounds) {
  if (span.nanoseconds == 0) return span.microseconds;
  if (!rounds) throw value_error{would_round};
  const bool goes_up = span.nanoseconds + static_cast<int>(span.microseconds & 1) > 500;
  return span.microseconds + (goes_up ? 1 : 0);
}

std::int64_t exact_microseconds(const span_of_time& span, int128 origin, std::int64_t step) {
  const int128 count = whole_microseconds(span, step == any_step) - origin;
  if (count <= INT64_MIN || count >= INT64_MAX) throw value_error{out_of_range};
  const auto microseconds = static_cast<std::int64_t>(count);
  if (step > 1 && microseconds % step != 0) throw value_error{would_round};
  return microseconds;
}

char* put_date(const source_value& value, bool rounds, char* out) {
  if (value.infinity() != 0)
    return put_big_endian(value.infinity() < 0 ? INT32_MIN : INT32_MAX, out);
  int128 days = value.integer();
  if (value.type().width != 4) {
    const span_of_time since = value.time();
    const int128 clock = since.microseconds % calendar::day_microseconds;
    if (!rounds && (since.nanoseconds != 0 || clock != 0)) throw value_error{would_drop_time};
    days = since.microseconds / calendar::day_microseconds - (clock < 0 ? 1 : 0);
  }
  days -= calendar::epoch_days;
  if (days < calendar::first_date || days > calendar::last_date) throw value_error{out_of_range};
  return put_big_endian(static_cast<std::int32_t>(days), out);
}

char* put_timestamp(const source_value& value, std::int64_t step, char* out) {
  if (value.infinity() != 0)
    return put_big_endian(value.infinity() < 0 ? INT64_MIN : INT64_MAX, out);
  const std::int64_t moment = exact_microseconds(value.time(), calendar::epoch_microseconds, step);
  if (moment < calendar::first_timestamp || moment > calendar::last_timestamp)
    throw value_error{out_of_range};
  return put_big_endian(moment, out);
}

// As for a file's text, the server says what a clock's time means in the session's zone.
void print_local_time(std::int64_t step, const source_value& value, std::string& out) {
  std::array<char, 8> bytes;
  print_binary(oids::timestamp, {bytes.data(), put_timestamp(value, step, bytes.data())}, out);
}

owned_plan interval_plan(std::int32_t modifier, bool rounds) {
  return make_fixed_plan(oids::interval, [=](const source_value& value, char* out) {
    const span_of_time span = value.time();
    const int128 microseconds = whole_microseconds(span, rounds);
    if (microseconds < INT64_MIN || microseconds > INT64_MAX ||
        !std::in_range<std::int32_t>(span.days) || !std::in_range<std::int32_t>(span.months)) {
      throw value_error{out_of_range};
    }
    const pgflume::interval whole{.months = static_cast<std::int32_t>(span.months),
                                  .days = static_cast<std::int32_t>(span.days),
                                  .microseconds = static_cast<std::int64_t>(microseconds)};
    if (!rounds && !fits_modifier(whole, modifier)) throw value_error{would_round};
    return types::put_interval(whole, out);
  });
}

}  // namespace

owned_plan make_number_plan(const source_type& source, const plan_target& target) {
  const types::type_tree& tree = target.tree;
  const bool rounds = target.options.round;
  switch (tree.scalar) {
    case oids::boolean:
      return only_if(source.kind == integer, integer_plan<std::uint8_t>(tree.scalar, rounds));
    case oids::int2:
      return integer_plan<std::int16_t>(tree.scalar, rounds);
    case oids::int4:
      return integer_plan<std::int32_t>(tree.scalar, rounds);
    case oids::int8:
      return integer_plan<std::int64_t>(tree.scalar, rounds);
    case oids::oid_type:
      return integer_plan<std::uint32_t>(tree.scalar, rounds);
    case oids::float4:
      return float_plan<float, std::uint32_t>(tree.scalar, rounds);
    case oids::float8:
      return float_plan<double, std::uint64_t>(tree.scalar, rounds);
    case oids::numeric:
      return std::make_unique<numeric_plan>(
          source, tree,
          tree.modifier >= 4 && !rounds ? types::numeric::limits{tree.modifier}.scale : INT32_MAX);
    case oids::money:
      return std::make_unique<numeric_plan>(source, tree, rounds ? INT32_MAX : target.money_scale);
    case oids::name:  // An enum, too.
      return std::make_unique<text_plan>(tree);
    default:
      return nullptr;
  }
}

owned_plan make_time_plan(const source_type& source, const plan_target& target) {
  const oid type = target.tree.scalar;
  const bool rounds = target.options.round;
  const std::int64_t step = rounds ? any_step : step_of(target.tree.modifier);
  if (source.kind > timestamp)
    return only_if(type == oids::interval, interval_plan(target.tree.modifier, rounds));
  if (source.kind == time) {
    const auto put = [step](const source_value& value, char* out) {
      const std::int64_t clock = exact_microseconds(value.time(), 0, step);
      if (clock < 0 || clock > calendar::day_microseconds) throw value_error{out_of_range};
      return put_big_endian(clock, out);
    };
    return only_if(type == oids::time, make_fixed_plan(type, put));
  }
  if (type != oids::date && type != oids::timestamp && type != oids::timestamptz) return nullptr;
  const std::string zone = source.kind == timestamp ? zone_of(source) : "";
  if (zone.empty() && type == oids::timestamptz)
    return std::make_unique<text_plan>(target.tree, std::bind_front(print_local_time, step));
  const bool is_utc = zone.empty() || zone == "+00:00" || types::is_utc(zone);
  if (type != oids::timestamptz && !is_utc && target.options.offsets != offset_handling::to_utc) {
    throw type_error{"whose time zone the column would drop: to store UTC, give " +
                     remedy_text("input.offsets", "to_utc")};
  }
  if (type == oids::date)
    return make_fixed_plan(type, [rounds](const source_value& value, char* out) {
      return put_date(value, rounds, out);
    });
  return make_fixed_plan(type, [step](const source_value& value, char* out) {
    return put_timestamp(value, step, out);
  });
}

}  // namespace pgflume::format::arrow
