// What the codecs of integers and floats do out of line.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <pgflume/codecs/floats.hpp>
#include <pgflume/codecs/integers.hpp>
#include <pgflume/detail/decoder.hpp>
#include <pgflume/detail/fixed_width.hpp>
#include <pgflume/error.hpp>

#include "types/binary_numeric.hpp"
#include "types/digits.hpp"

namespace pgflume::detail {
namespace {

constexpr auto not_finite = "the value is NaN or infinite";
constexpr auto not_whole = "the value has a fraction";

[[noreturn]] void refuse_range(const std::string& value, integer_bounds bounds) {
  throw value_error{value + " is out of the range " + std::to_string(bounds.lowest) + " to " +
                    std::to_string(bounds.highest)};
}

std::uint64_t within(integer_bounds bounds, bool negative, std::uint64_t magnitude) {
  if (magnitude > (negative ? -static_cast<std::uint64_t>(bounds.lowest) : bounds.highest)) {
    refuse_range((negative ? "-" : "") + std::to_string(magnitude), bounds);
  }
  return negative ? -magnitude : magnitude;
}

template <class Wire>
std::uint64_t from_fixed_size(std::string_view bytes, integer_bounds bounds) {
  const std::int64_t value = read_fixed_width<Wire>(bytes);
  return within(bounds, value < 0, types::digits::magnitude(value));
}

std::uint64_t from_numeric(std::string_view bytes, integer_bounds bounds) {
  using namespace types::numeric;
  constexpr int header_words = header_size / 2;
  constexpr std::uint64_t base = 10000;
  const auto word = [bytes](int index) { return word_at(bytes, static_cast<std::size_t>(index)); };
  if (!is_whole(bytes)) refuse_binary_size(bytes.size());
  const int count = word(0);
  const int weight = static_cast<std::int16_t>(word(1));
  if (word(2) != plus && word(2) != minus) throw value_error{not_finite};

  for (int index = std::max(weight + 1, 0); index < count; ++index) {
    if (word(header_words + index) != 0) throw value_error{not_whole};
  }
  std::uint64_t magnitude = 0;
  for (int index = 0; index <= weight; ++index) {
    const auto digit = static_cast<std::uint64_t>(index < count ? word(header_words + index) : 0);
    if (digit >= base) throw value_error{"the binary numeric is malformed"};
    if (magnitude > (UINT64_MAX - digit) / base) refuse_range("the value", bounds);
    magnitude = magnitude * base + digit;
  }
  return within(bounds, word(2) == minus, magnitude);
}

template <class Integer>
void append_digits(Integer value, std::string& out) {
  std::array<char, 20> digits{};
  out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

template <class Float, class Bits>
Float read_float(std::string_view bytes, wire_format format) {
  if (format == wire_format::binary) return std::bit_cast<Float>(read_fixed_width<Bits>(bytes));
  Float value{};
  const char* end = bytes.data() + bytes.size();
  const auto [stop, failure] = std::from_chars(bytes.data(), end, value);
  if (failure != std::errc{} || stop != end) throw value_error{"the text is no float in range"};
  return value;
}

double exactly(std::int64_t value, int mantissa_bits) {
  const std::uint64_t magnitude = types::digits::magnitude(value);
  if (64 - std::countl_zero(magnitude) - std::countr_zero(magnitude) > mantissa_bits) {
    throw value_error{std::to_string(value) + " would be rounded"};
  }
  return static_cast<double>(value);
}

template <class Float>
void append_shortest(Float value, oid target, std::string& out) {
  if (std::isnan(value)) {
    out += "NaN";
  } else if (std::isinf(value)) {
    out += value < 0 ? "-Infinity" : "Infinity";
  } else {
    std::array<char, 32> text{};
    char* const end = text.data() + text.size();
    // Without an exponent, a large float gets all of its digits rather than the fewest.
    const auto written = target == oids::numeric
                             ? std::to_chars(text.data(), end, value, std::chars_format::scientific)
                             : std::to_chars(text.data(), end, value);
    out.append(text.data(), written.ptr);
  }
}

}  // namespace

std::uint64_t integer_from_text(std::string_view text, integer_bounds bounds) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  std::uint64_t magnitude = 0;
  const auto [stop, failure] = std::from_chars(text.data(), text.data() + text.size(), magnitude);
  if (failure == std::errc::result_out_of_range) refuse_range("the value", bounds);

  const std::string_view rest = text.substr(static_cast<std::size_t>(stop - text.data()));
  if (failure != std::errc{} || !(rest.empty() || rest.starts_with('.'))) {
    throw value_error{text == "NaN" || text == "Infinity" ? not_finite : "the text is no integer"};
  }
  if (rest.find_first_not_of('0', 1) != rest.npos) throw value_error{not_whole};
  return within(bounds, negative, magnitude);
}

std::uint64_t integer_from_binary(std::string_view bytes, oid type, integer_bounds bounds) {
  switch (type) {
    case oids::int2:
      return from_fixed_size<std::int16_t>(bytes, bounds);
    case oids::int4:
      return from_fixed_size<std::int32_t>(bytes, bounds);
    case oids::int8:
      return from_fixed_size<std::int64_t>(bytes, bounds);
    case oids::oid_type:
      return from_fixed_size<std::uint32_t>(bytes, bounds);
    case oids::numeric:
      return from_numeric(bytes, bounds);
    default:
      throw value_error{sql_type_name(type) + " is no integer type"};
  }
}

void refuse_as_bigint(std::uint64_t value) {
  throw value_error{std::to_string(value) +
                    " does not fit a bigint: send it as a pgflume::decimal"};
}

void append_integer_text(std::int64_t value, std::string& out) { append_digits(value, out); }
void append_integer_text(std::uint64_t value, std::string& out) { append_digits(value, out); }

double float_from(std::string_view bytes, oid type, wire_format format, int mantissa_bits) {
  if (type == oids::float8) return read_float<double, std::uint64_t>(bytes, format);
  if (type == oids::float4) return read_float<float, std::uint32_t>(bytes, format);
  using whole = codec<std::int64_t>;
  return exactly(
      format == wire_format::binary ? whole::from_binary(bytes, type) : whole::from_text(bytes),
      mantissa_bits);
}

void append_float_text(double value, std::string& out) { append_shortest(value, 0, out); }

void append_float_text(double value, oid target, std::string& out) {
  append_shortest(value, target, out);
}

// Only a double's digits keep a float's value in a `float8`.
void append_float_text(float value, oid target, std::string& out) {
  target == oids::float8 ? append_shortest<double>(value, target, out)
                         : append_shortest(value, target, out);
}

}  // namespace pgflume::detail
