#include "format/arrow/column_builder.hpp"

#include <cstring>
#include <limits>
#include <type_traits>

#include <pgflume/detail/calendar.hpp>
#include <pgflume/detail/fixed_width.hpp>

#include "format/arrow/numerics.hpp"
#include "format/json_text.hpp"

namespace pgflume::format::arrow {
namespace {

using pool_pointer = std::shared_ptr<block_pool>;
using std::string_view;
namespace calendar = detail::calendar;
using types::is_infinite;

// From a binary field to Arrow's value of fixed width. All throw `value_error` with the reason.

std::int32_t to_date(std::string_view bytes) {
  auto days = detail::read_fixed_width<std::int32_t>(bytes);
  if (is_infinite(days) || __builtin_add_overflow(days, calendar::epoch_days, &days)) {
    detail::reject("Arrow has no infinite date");
  }
  return days;
}

std::int64_t to_time(std::string_view bytes) {
  const auto time = detail::read_fixed_width<std::int64_t>(bytes);
  if (time < 0 || time >= calendar::day_microseconds)
    detail::reject("Arrow's times end before 24:00");
  return time;
}

std::int64_t to_timestamp(std::string_view bytes) {
  auto moment = detail::read_fixed_width<std::int64_t>(bytes);
  if (is_infinite(moment)) detail::reject("Arrow has no infinite timestamp");
  if (__builtin_add_overflow(moment, calendar::epoch_microseconds, &moment)) {
    detail::reject("Arrow's timestamps end in the year 294247");
  }
  return moment;
}

interval to_interval_parts(std::string_view bytes) {
  if (bytes.size() != sizeof(interval)) detail::refuse_binary_size(bytes.size());
  const interval parts = types::load_interval(bytes.data());
  if (is_infinite(parts)) detail::reject("Arrow has no infinite interval");
  return parts;
}

/// Arrow's interval has the same layout, but its last part counts nanoseconds.
interval to_interval(std::string_view bytes) {
  interval parts = to_interval_parts(bytes);
  if (__builtin_mul_overflow(parts.microseconds, 1000, &parts.microseconds)) {
    detail::reject("the hours of Arrow's intervals end at 2562047");
  }
  return parts;
}

template <auto Part>
auto part_of_interval(std::string_view bytes) {
  return to_interval_parts(bytes).*Part;
}

std::array<char, 16> to_uuid(std::string_view bytes) {
  std::array<char, 16> octets;
  if (bytes.size() != octets.size()) detail::refuse_binary_size(bytes.size());
  std::memcpy(octets.data(), bytes.data(), octets.size());
  return octets;
}

template <class Convert>
class fixed_builder final : public column_builder {
 public:
  fixed_builder(const pool_pointer& pool, Convert convert)
      : column_builder(pool), values_(pool), convert_(convert) {}

  bool append_packed(string_view fields, std::size_t count) override {
    constexpr std::size_t stride = 4 + sizeof(value);
    if (fields.size() != count * stride) return false;
    const char* const end = fields.data() + fields.size();
    // Compared as they lie, which spares a swap of each.
    std::uint32_t width = 0;
    detail::store_big_endian(reinterpret_cast<char*>(&width), std::uint32_t{sizeof(value)});
    std::uint32_t differences = 0;
#pragma GCC unroll 4
    for (const char* in = fields.data(); in != end; in += stride) {
      std::uint32_t word = 0;
      std::memcpy(&word, in, sizeof word);
      differences |= word ^ width;
    }
    if (differences != 0) return false;
    auto* out = reinterpret_cast<value*>(values_.extend(count * sizeof(value)));
#pragma GCC unroll 4
    for (const char* in = fields.data(); in != end; in += stride) {
      *out++ = convert_(string_view{in + 4, sizeof(value)});
    }
    add_length(count);
    return true;
  }

  void append(cursors fields) override {
    auto* out = reinterpret_cast<value*>(values_.extend(fields.size() * sizeof(value)));
    for_each(
        fields, [&out, convert = convert_](string_view bytes) { *out++ = convert(bytes); },
        [&out] { *out++ = {}; });
  }
  std::size_t size_bytes() const noexcept override { return values_.size(); }

 private:
  using value = std::invoke_result_t<Convert, string_view>;

  void move_values(array_contents& into) override { into.buffers.push_back(values_.take()); }

  buffer values_;
  Convert convert_;
};

template <class Convert>
std::unique_ptr<column_builder> fixed_width_builder(const pool_pointer& pool, Convert convert) {
  return std::make_unique<fixed_builder<Convert>>(pool, convert);
}

template <auto Convert>
std::unique_ptr<column_builder> fixed_width_builder(const pool_pointer& pool) {
  return fixed_width_builder(pool, [](string_view bytes) { return Convert(bytes); });
}

class boolean_builder final : public column_builder {
 public:
  explicit boolean_builder(const pool_pointer& pool) : column_builder(pool), bits_(pool) {}

  void append(cursors fields) override {
    std::size_t index = length();
    bits_.fill_to((index + fields.size() + 7) / 8, 0);
    char* const bits = bits_.data();
    const auto add = [&](string_view bytes) {
      const int is_true = detail::read_fixed_width<std::uint8_t>(bytes) != 0 ? 1 : 0;
      bits[index / 8] = static_cast<char>(bits[index / 8] | is_true << index % 8);
      ++index;
    };
    for_each(fields, add, [&] { ++index; });
  }
  std::size_t size_bytes() const noexcept override { return bits_.size(); }

 private:
  void move_values(array_contents& into) override { into.buffers.push_back(bits_.take()); }

  buffer bits_;
};

class bytes_builder final : public column_builder {
 public:
  bytes_builder(const pool_pointer& pool, const field& column)
      : column_builder(pool),
        ends_(pool),
        bytes_(pool),
        checks_utf8_(column.checks_utf8 && column.values != kind::binary) {}

  void append(cursors fields) override {
    std::size_t total = 0;
    for (const char* each : fields) {
      total += static_cast<std::size_t>(std::max(detail::load_big_endian<std::int32_t>(each), 0));
    }
    if (bytes_.size() + total > std::numeric_limits<std::int32_t>::max()) {
      throw unfit_value{"Arrow's strings end at 2 GiB", fitting_type::text, fields.size() - 1};
    }
    auto end = static_cast<std::int32_t>(bytes_.size());
    bytes_.extend(total, detail::row_padding);
    std::int32_t* ends = ends_.extend(fields.size());
    const auto add = [&, start = bytes_.data(), checks = checks_utf8_](string_view bytes) {
      if (checks && find_invalid_utf8(bytes) != string_view::npos) {
        throw unfit_value{"the text is not UTF-8", fitting_type::bytea};
      }
      // A size that is known here makes it one or two instructions.
      if (bytes.size() <= detail::row_padding) {
        std::memcpy(start + end, bytes.data(), detail::row_padding);
      } else {
        std::memcpy(start + end, bytes.data(), bytes.size());
      }
      *ends++ = end += static_cast<std::int32_t>(bytes.size());
    };
    for_each(fields, add, [&] { *ends++ = end; });
  }
  std::size_t size_bytes() const noexcept override { return ends_.size_bytes() + bytes_.size(); }

 private:
  void move_values(array_contents& into) override {
    into.buffers.push_back(ends_.take());
    into.buffers.push_back(bytes_.take());
  }

  offsets ends_;
  buffer bytes_;
  bool checks_utf8_;
};

class interval_parts_builder final : public column_builder {
 public:
  explicit interval_parts_builder(const pool_pointer& pool)
      : column_builder(pool),
        parts_{fixed_width_builder<part_of_interval<&interval::months>>(pool),
               fixed_width_builder<part_of_interval<&interval::days>>(pool),
               fixed_width_builder<part_of_interval<&interval::microseconds>>(pool)} {}

  void append(cursors fields) override {
    for (const auto& part : parts_) {
      again_.assign(fields.begin(), fields.end());
      part->append(again_);
    }
    for_each(
        fields, [](string_view) {}, [] {});
  }
  std::size_t size_bytes() const noexcept override { return length() * sizeof(interval); }

 private:
  void move_values(array_contents& into) override {
    for (const auto& part : parts_) into.children.push_back(part->finish());
  }

  std::array<std::unique_ptr<column_builder>, 3> parts_;
  std::vector<const char*> again_;
};

}  // namespace

void column_builder::mark_null(std::size_t index) {
  validity_.fill_to(index / 8 + 1, 0xff);
  char& bits = validity_.data()[index / 8];
  bits = static_cast<char>(bits & ~(1 << index % 8));
  ++nulls_;
}

owned_array column_builder::finish() {
  array_contents contents{std::exchange(length_, 0), std::exchange(nulls_, 0)};
  if (contents.nulls != 0) {
    validity_.fill_to((contents.length + 7) / 8, 0xff);
    contents.buffers.push_back(validity_.take());
  }
  move_values(contents);
  return make_array(std::move(contents));
}

std::unique_ptr<column_builder> make_value_builder(const field& column, const pool_pointer& pool) {
  switch (column.values) {
    case kind::boolean:
      return std::make_unique<boolean_builder>(pool);
    case kind::int16:
      return fixed_width_builder<detail::read_fixed_width<std::uint16_t>>(pool);
    case kind::int32:
    case kind::uint32:
    case kind::float32:
      return fixed_width_builder<detail::read_fixed_width<std::uint32_t>>(pool);
    case kind::int64:
    case kind::float64:
      return fixed_width_builder<detail::read_fixed_width<std::uint64_t>>(pool);
    case kind::date:
      return fixed_width_builder<to_date>(pool);
    case kind::time:
      return fixed_width_builder<to_time>(pool);
    case kind::timestamp:
    case kind::timestamp_utc:
      return fixed_width_builder<to_timestamp>(pool);
    case kind::interval:
      return fixed_width_builder<to_interval>(pool);
    case kind::interval_parts:
      return std::make_unique<interval_parts_builder>(pool);
    case kind::uuid:
      return fixed_width_builder<to_uuid>(pool);
    case kind::numeric_as_float64:
      return fixed_width_builder<numeric_to_double>(pool);
    case kind::decimal:
      return column.precision > decimal128_digits
                 ? fixed_width_builder(pool, to_decimal<4>{column.precision, column.scale})
                 : fixed_width_builder(pool, to_decimal<2>{column.precision, column.scale});
    case kind::binary:
    case kind::text:
    case kind::json:
      break;
  }
  return std::make_unique<bytes_builder>(pool, column);
}

}  // namespace pgflume::format::arrow
