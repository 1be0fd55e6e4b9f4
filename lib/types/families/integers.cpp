#include <limits>

#include "base/ascii.hpp"
#include "types/digits.hpp"
#include "types/type_forms.hpp"

namespace pgflume::types {
namespace {

template <class Integer>
char* render_integer(std::string_view binary, char* out) noexcept {
  if (binary.size() != sizeof(Integer)) return nullptr;
  return digits::write_signed(detail::load_big_endian<Integer>(binary.data()), out);
}

template <std::integral Integer>
char* convert_integer(std::string_view text, const conversion_rules& /*rules*/,
                      char* out) noexcept {
  const bool negative = std::is_signed_v<Integer> && ascii::take_sign(text);
  // Nineteen digits cannot overflow the sum.
  if (text.empty() || text.size() > 19) return nullptr;
  std::uint64_t magnitude = 0;
  for (const char digit : text) {
    if (!ascii::is_digit(digit)) return nullptr;
    magnitude = magnitude * 10 + static_cast<std::uint64_t>(digit - '0');
  }
  constexpr std::uint64_t largest = std::numeric_limits<Integer>::max();
  if (magnitude > largest + (negative ? 1 : 0)) return nullptr;
  return put_big_endian(static_cast<Integer>(negative ? 0 - magnitude : magnitude), out);
}

char* convert_oid(std::string_view text, const conversion_rules& rules, char* out) noexcept {
  // Since PostgreSQL 16, a leading zero makes an oid octal.
  if (text.size() > 1 && text.front() == '0') return nullptr;
  return convert_integer<std::uint32_t>(text, rules, out);
}

}  // namespace

// The server prints the two smaller ones faster than it sends them in binary.
extern constexpr type_forms int2_forms{.kind = family::integer,
                                       .json = json_kind::number,
                                       .arrow = arrow_kind::int16,
                                       .convert = convert_integer<std::int16_t>};
extern constexpr type_forms int4_forms{.kind = family::integer,
                                       .json = json_kind::number,
                                       .arrow = arrow_kind::int32,
                                       .convert = convert_integer<std::int32_t>};
extern constexpr type_forms int8_forms{.kind = family::integer,
                                       .json = json_kind::number,
                                       .arrow = arrow_kind::int64,
                                       .renderer_under = always<render_integer<std::int64_t>>,
                                       .convert = convert_integer<std::int64_t>};
extern constexpr type_forms oid_forms{.arrow = arrow_kind::uint32,
                                      .renderer_under = always<render_integer<std::uint32_t>>,
                                      .convert = convert_oid};

}  // namespace pgflume::types
