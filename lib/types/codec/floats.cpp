#include <pgflume/codecs/floats.hpp>

#include <array>
#include <charconv>
#include <cmath>

#include <pgflume/detail/fixed_width.hpp>
#include <pgflume/error.hpp>

#include "types/digits.hpp"

namespace pgflume::detail {
namespace {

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
