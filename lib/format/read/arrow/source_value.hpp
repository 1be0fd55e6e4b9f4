#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "format/arrow/numerics.hpp"
#include "format/read/arrow/source_type.hpp"

// Getting at the values of Arrow's arrays. What throws, throws `value_error` with the reason.
namespace pgflume::format::arrow {

template <class T>
T load(const void* buffer, std::int64_t index) noexcept {
  T value;
  std::memcpy(&value, static_cast<const char*>(buffer) + index * std::int64_t{sizeof(T)},
              sizeof value);
  return value;
}

inline std::int64_t load_signed(const void* buffer, std::int64_t index,
                                std::int64_t width) noexcept {
  if (width == 8) return load<std::int64_t>(buffer, index);
  if (width == 4) return load<std::int32_t>(buffer, index);
  return width == 2 ? load<std::int16_t>(buffer, index)
                    : std::int64_t{load<std::int8_t>(buffer, index)};
}

inline bool load_bit(const void* buffer, std::int64_t index) noexcept {
  return (load<std::uint8_t>(buffer, index >> 3) >> (index & 7) & 1) != 0;
}

/// An interval, or with no months and days, a time since midnight or since 1970.
struct span_of_time {
  std::int64_t months = 0;
  std::int64_t days = 0;
  /// Rounded down.
  int128 microseconds = 0;
  /// The rest, from 0 to 999.
  int nanoseconds = 0;
};

inline span_of_time from_units(int128 count, std::int64_t unit) noexcept {
  if (unit != 1) return {.microseconds = count * (unit / 1000)};
  const auto nanoseconds = static_cast<std::int64_t>(count);
  const auto rest = static_cast<int>(nanoseconds % 1000);
  return {.microseconds = nanoseconds / 1000 - (rest < 0 ? 1 : 0),
          .nanoseconds = rest < 0 ? rest + 1000 : rest};
}

/// The elements of a list or the entries of a map, among its child's values.
struct element_range {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// One value, under any dictionary or runs. It borrows its type and its array.
class source_value {
 public:
  source_value(const source_type& type, const ArrowArray& array, std::int64_t index)
      : type_(&type), array_(&array), at_(array.offset + index) {
    if (index < 0 || index >= array.length) refuse_index();
    if (type.kind == source_type::null ||
        (type.kind != source_type::runs && array.null_count != 0 && array.buffers[0] != nullptr &&
         !load_bit(array.buffers[0], at_))) {
      type_ = nullptr;
    } else if (type.kind >= source_type::dictionary) {
      look_through();
    }
  }

  bool is_null() const noexcept { return type_ == nullptr; }

  // The rest is for a value that is not NULL, and of a kind that suits the call.
  const source_type& type() const noexcept { return *type_; }
  /// Its array has no other value.
  bool is_alone() const noexcept { return array_->length == 1; }
  bool boolean() const noexcept {
    return type_->width == 0 ? load_bit(array_->buffers[1], at_) : integer() != 0;
  }
  /// Also the units of a decimal of up to 128 bits.
  int128 integer() const noexcept {
    if (type_->width == 16) return load<int128>(array_->buffers[1], at_);
    const int128 value = load_signed(array_->buffers[1], at_, type_->width);
    return value >= 0 || type_->is_signed ? value : value + (int128{1} << 8 * type_->width);
  }
  double floating() const noexcept {
    if (type_->width == 8) return load<double>(array_->buffers[1], at_);
    return type_->width == 4 ? load<float>(array_->buffers[1], at_) : half_float();
  }
  /// Of a string or a binary, or of any other value of a fixed width.
  std::string_view bytes() const noexcept {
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
  span_of_time time() const {
    return type_->unit != 0 ? from_units(integer(), type_->unit) : interval();
  }
  /// 1 or -1 for what DuckDB writes for an infinite date or timestamp.
  int infinity() const noexcept {
    if (type_->is_exported ||
        (type_->kind != source_type::date && type_->kind != source_type::timestamp))
      return 0;
    // In nanoseconds those are ordinary moments, at which pandas has its first and last.
    const int128 largest = type_->width == 4 ? INT32_MAX : INT64_MAX;
    return type_->unit == 1 ? 0 : integer() == largest ? 1 : integer() == -largest ? -1 : 0;
  }

  element_range elements() const noexcept;
  source_value element(std::int64_t index) const {
    return {type_->children[0], *array_->children[0], index};
  }
  source_value member(std::size_t index) const {
    // NOLINTNEXTLINE(*.CallAndMessage): the analyzer does not know that the caller ruled out NULL
    return {type_->children[index], *array_->children[index], at_};
  }

 private:
  [[noreturn]] static void refuse_index();
  void look_through();
  double half_float() const noexcept;
  span_of_time interval() const;

  const source_type* type_;
  const ArrowArray* array_;
  std::int64_t at_;
};

/// Consecutive values of one array.
struct source_column {
  source_value operator[](std::size_t row) const {
    return {type, array, first + static_cast<std::int64_t>(row)};
  }

  const source_type& type;
  const ArrowArray& array;
  std::int64_t first = 0;
  std::size_t rows = 0;
};

/// Text that the server reads as the same value, under any settings. A nested value is JSON.
void print(const source_value& value, std::string& out);
/// NULL too.
void print_json(const source_value& value, std::string& out);

/// Whether `check_meaning` can refuse a value of this type.
bool needs_meaning_check(const source_type& type);

/// Throws `value_error` for a map with a repeated key, and for a date or a timestamp that a legacy
/// calendar has moved, at any depth.
void check_meaning(const source_value& value);

inline constexpr const char* may_lack_key =
    "has a NULL member, which may be a key that it never had: pass each document as JSON text";

/// Throws `value_error` with `may_lack_key` if an inferred struct has a NULL member, at any depth.
void check_keys_are_certain(const source_value& value);

}  // namespace pgflume::format::arrow
