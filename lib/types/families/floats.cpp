#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/ascii.hpp"
#include "types/digits.hpp"
#include "types/families/short_floats.hpp"
#include "types/families/shortest_decimal.hpp"
#include "types/type_forms.hpp"

namespace pgflume::types {
namespace {

using digits::write_text;
using shortest::decimal_form;

template <std::uint64_t Power, int Zeros>
void drop_zeros(decimal_form& number) noexcept {
  if (number.digits % Power == 0) number = {number.digits / Power, number.exponent + Zeros};
}

decimal_form without_trailing_zeros(decimal_form number) noexcept {
  if (number.digits % 10 != 0) return number;
  drop_zeros<10, 1>(number);
  drop_zeros<100'000'000, 8>(number);
  drop_zeros<10'000, 4>(number);
  drop_zeros<100, 2>(number);
  drop_zeros<10, 1>(number);
  return number;
}

// Plain notation is for values from 0.0001 with at most `widest_whole` digits before the point.
[[gnu::always_inline]] inline char* lay_out(decimal_form number, int widest_whole,
                                            char* out) noexcept {
  const int count = digits::count_of(number.digits);
  const int whole = count + number.exponent;
  if (whole <= 0 && whole >= -3) {
    write_text("0.000", out);
    return digits::write_unsigned(number.digits, out + 2 - whole);
  }
  if (number.exponent >= 0 && whole <= widest_whole) {
    write_text("0000000000000000", digits::write_unsigned(number.digits, out));
    return out + whole;
  }

  // The digits start one place along, which leaves room for the point.
  char* end = digits::write_unsigned(number.digits, out + 1);
  if (whole > widest_whole || whole < 0) {
    out[0] = out[1];
    out[1] = '.';
    end = write_text(whole > 0 ? "e+" : "e-", count == 1 ? out + 1 : end);
    return digits::write_two_or_more(digits::magnitude(whole - 1), end);
  }
  for (int at = 0; at < whole; ++at) {
    out[at] = out[at + 1];
    out[at + 1] = '.';
  }
  return end;
}

template <class Float, class Bits>
[[gnu::flatten]] char* render_float(std::string_view binary, char* out) noexcept {
  using limits = std::numeric_limits<Float>;
  constexpr int fraction_bits = limits::digits - 1;
  constexpr Bits hidden_bit = Bits{1} << fraction_bits;
  constexpr int not_finite = 2 * limits::max_exponent - 1;
  constexpr int bias = limits::max_exponent - 1 + fraction_bits;

  if (binary.size() != sizeof(Bits)) return nullptr;
  const auto bits = detail::load_big_endian<Bits>(binary.data());
  const Bits fraction = bits & (hidden_bit - 1);
  const int biased = static_cast<int>(bits >> fraction_bits) & not_finite;
  if (biased == not_finite && fraction != 0) return write_text("NaN", out);

  *out = '-';
  out += bits >> (8 * sizeof bits - 1);
  if (biased == not_finite) return write_text("Infinity", out);
  if (biased == 0 && fraction == 0) return write_text("0", out);

  const bool is_normal = biased != 0;
  const decimal_form number = shortest::find(
      is_normal ? fraction | hidden_bit : fraction, (is_normal ? biased : 1) - bias,
      fraction == 0 && biased > 1 ? shortest::lower_gap::half : shortest::lower_gap::full);
  return lay_out(without_trailing_zeros(number), limits::digits10, out);
}

template <class Float, class Bits>
renderer if_shortest(const session_settings& settings) noexcept {
  return settings.extra_float_digits > 0 ? render_float<Float, Bits> : nullptr;
}

bool spells_zero(std::string_view number) noexcept {
  ascii::take_while(number, [](char byte) { return byte == '0' || byte == '.'; });
  return number.empty() || !ascii::is_digit(number.front());
}

// The server's strtod and strtof round correctly, as from_chars does. It keeps a denormal, and
// refuses what rounds to zero or to infinity.
template <class Float, class Bits>
char* convert_float(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  if (ascii::is_word(text, "nan")) {
    return put_big_endian(std::bit_cast<Bits>(std::numeric_limits<Float>::quiet_NaN()), out);
  }
  const bool negative = ascii::take_sign(text);
  Float value = std::numeric_limits<Float>::infinity();
  if (!text.empty() && (ascii::is_digit(text.front()) || text.front() == '.')) {
    const char* const end = text.data() + text.size();
    const auto [stop, failure] = std::from_chars(text.data(), end, value);
    if (failure != std::errc{} || stop != end || value > std::numeric_limits<Float>::max() ||
        (value == 0 && !spells_zero(text))) {
      return nullptr;
    }
  } else if (!ascii::is_word(text, "infinity") && !ascii::is_word(text, "inf")) {
    return nullptr;
  }
  return put_big_endian(std::bit_cast<Bits>(negative ? -value : value), out);
}

// This spares each element the search for its end. It leaves zeros, which may have been rounded.
std::size_t convert_doubles(std::string_view& text, string_tail& into) {
  constexpr std::size_t most = 512;
  const char* in = text.data();
  const char* const end = in + text.size();
  char* out = into.room(12 * most);
  std::size_t count = 0;
  for (; count < most; ++count) {
    double value = 0;
    const auto [stop, failure] = std::from_chars(in, end, value);
    if (failure != std::errc{} || stop == end || *stop != ',' || !std::isnormal(value)) break;
    out = put_big_endian(std::bit_cast<std::uint64_t>(value), put_big_endian<std::int32_t>(8, out));
    in = stop + 1;
  }
  into.commit(out);
  text = {in, end};
  return count;
}

}  // namespace

char* convert_float4(std::string_view text, const conversion_rules& rules, char* out) noexcept {
  return convert_float<float, std::uint32_t>(text, rules, out);
}

char* convert_float8(std::string_view text, const conversion_rules& rules, char* out) noexcept {
  return convert_float<double, std::uint64_t>(text, rules, out);
}

extern constexpr type_forms float4_forms{.kind = family::floating,
                                         .json = json_kind::number,
                                         .arrow = arrow_kind::float32,
                                         .renderer_under = if_shortest<float, std::uint32_t>,
                                         .convert = convert_float4,
                                         .convert_run = short_floats::convert_run<true>};
extern constexpr type_forms float8_forms{.kind = family::floating,
                                         .json = json_kind::number,
                                         .arrow = arrow_kind::float64,
                                         .renderer_under = if_shortest<double, std::uint64_t>,
                                         .convert = convert_float8,
                                         .convert_run = convert_doubles};

}  // namespace pgflume::types
