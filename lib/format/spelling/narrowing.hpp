// Tells whether a column's type would keep a value exactly. The server rounds or cuts in silence.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <pgflume/interval.hpp>

#include "format/spelling/column_rule.hpp"
#include "types/binary_numeric.hpp"

namespace pgflume::format {

inline constexpr const char* would_round = "would be rounded in this column";
inline constexpr const char* would_drop_time = "has a time of day, which the column would drop";
inline constexpr const char* would_drop_date = "has a date, which the column would drop";

/// Adds the option that allows rounding, if that is why a value was refused.
message_text with_rounding_remedy(const message_text& why);

/// Gives the reason why the column would change the value with this text, or null.
using loss_test = std::function<const char*(std::string_view)>;

/// A test that any thread may run, or none if the type keeps every value. `source_type` is that of
/// the server's column which held the values, or else empty.
loss_test make_text_loss_test(const types::type_tree& type, std::string_view source_type,
                              int money_scale);

/// Nothing for text that is no number, or is out of range. The server takes a float's half to the
/// even integer, and a decimal's away from zero.
std::optional<std::int64_t> round_to_integer(std::string_view number, bool is_float);

/// The digits of a number, with no zero at either end and no point.
std::string significant_digits(const types::numeric::written_number& number);
bool has_more_decimals(std::string_view number, int scale);

/// Whether the digits that stand for the float are those of the decimal number. They are its
/// shortest, unless a precision is given.
template <class Float>
bool has_digits_of(Float value, std::string_view number, std::same_as<int> auto... precision) {
  std::array<char, 64> room;
  const char* const end =
      std::to_chars(room.begin(), room.end(), value, std::chars_format::scientific, precision...)
          .ptr;
  const auto given = types::numeric::read_number(number);
  const auto printed = types::numeric::read_number({room.data(), end});
  return !given || !printed || significant_digits(*given) == significant_digits(*printed);
}

/// The microseconds in the smallest step of a type with this many decimals, which may be -1.
std::int64_t step_of(std::int32_t precision) noexcept;
bool fits_modifier(const interval& value, std::int32_t modifier) noexcept;

/// A rule for values that a server printed or sent. It refuses those that the column would change,
/// unless the options allow rounding. Null if the column keeps all values of its `source_type`, or
/// if that is not known.
owned_rule make_copy_rule(const table_column& column, bool is_binary, file_spelling& file);

}  // namespace pgflume::format
