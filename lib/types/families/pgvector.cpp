// pgvector's types, from text to binary. None holds NaN or an infinity.
#include <algorithm>
#include <bit>
#include <cmath>

#include "types/families/short_floats.hpp"
#include "types/type_forms.hpp"
#include "types/type_tree.hpp"

namespace pgflume::types {
namespace {

bool take_coordinate(std::string_view& text, string_tail& out) {
  ascii::take(text, ' ');
  const auto number =
      ascii::take_while(text, [](char byte) { return byte != ',' && byte != ']' && byte != '}'; });
  return !number.empty() && ascii::is_digit(number.back()) &&
         out.try_commit(convert_float4(number, {}, out.room(conversion_room)));
}

// Rounds a float's bits to the nearest half, or to the even one of two. Too large a float gives at
// least the bits of infinity.
std::uint32_t half_magnitude(std::uint32_t bits) noexcept {
  constexpr std::uint32_t least_normal = 113U << 23;
  bits &= 0x7fff'ffff;
  if (bits >= least_normal) return (bits - (112U << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
  // The last bit of a float just above a half has the weight of the least subnormal half.
  return std::bit_cast<std::uint32_t>(std::bit_cast<float>(bits) + 0.5F) -
         std::bit_cast<std::uint32_t>(0.5F);
}

// The server also reads each number as a float first.
bool convert_halfvec(std::string_view text, const conversion_rules& rules, string_tail& out) {
  constexpr std::uint32_t infinity = 0x7c00;
  const std::size_t first = out.size() + 4;
  if (!convert_vector(text, rules, out)) return false;
  char* halves = out.at(first);
  for (std::size_t at = first; at < out.size(); at += sizeof(float)) {
    const auto bits = detail::load_big_endian<std::uint32_t>(out.at(at));
    const std::uint32_t magnitude = half_magnitude(bits);
    if (magnitude >= infinity) return false;
    halves = put_big_endian(static_cast<std::uint16_t>((bits >> 16 & 0x8000) | magnitude), halves);
  }
  out.commit(halves);
  return true;
}

int take_sparse_index(std::string_view& text) noexcept {
  const std::string_view digits = ascii::take_digits(text);
  return digits.size() <= 9 ? ascii::value_of(digits) : 0;
}

// The binary form has the dimensions, the count, a zero, the indexes from 0, and then the values.
// Only the input function would sort the elements, and drop zeros.
bool convert_sparsevec(std::string_view text, const conversion_rules& /*rules*/, string_tail& out) {
  const auto count = static_cast<std::size_t>(std::ranges::count(text, ':'));
  if (!ascii::take(text, '{') || count > longest_embedding) return false;
  const std::size_t header = out.size();
  for (std::size_t word = 0; word < 3 + count; ++word) out.append_word(0);
  int last = 0;
  for (std::size_t at = 0; at < count; ++at) {
    if (at != 0 && !ascii::take(text, ',')) return false;
    const int index = take_sparse_index(text);
    if (index <= last || !ascii::take(text, ':') || !take_coordinate(text, out)) return false;
    const auto bits = detail::load_big_endian<std::uint32_t>(out.at(out.size() - sizeof(float)));
    if (!std::isnormal(std::bit_cast<float>(bits))) return false;
    last = index;
    out.set_word(header + 4 * (3 + at), index - 1);
  }
  if (!ascii::take(text, '}') || !ascii::take(text, '/')) return false;
  const int dimensions = take_sparse_index(text);
  out.set_word(header, dimensions);
  out.set_word(header + 4, count);
  return text.empty() && dimensions >= std::max(last, 1);
}

}  // namespace

// The binary form has the length and a zero in 16 bits each, and then the floats.
bool convert_vector(std::string_view text, const conversion_rules& rules, string_tail& out) {
  if (!ascii::take(text, '[')) return false;
  const std::size_t header = out.size();
  out.append_word(0);
  std::size_t count = 0;
  do {
    count += short_floats::convert_run<false>(text, out) + 1;
    if (count > longest_embedding || !take_coordinate(text, out)) return false;
  } while (ascii::take(text, ','));
  out.set_word(header, count << 16);
  return text == "]" && (rules.modifier < 0 || count == static_cast<std::size_t>(rules.modifier));
}

extern constexpr type_forms embedding_forms{.kind = family::embedding,
                                            .convert_growing = convert_vector};
extern constexpr type_forms halfvec_forms{.json = json_kind::unknown,
                                          .convert_growing = convert_halfvec};
extern constexpr type_forms sparsevec_forms{.json = json_kind::unknown,
                                            .convert_growing = convert_sparsevec};

}  // namespace pgflume::types
