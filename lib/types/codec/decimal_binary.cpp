#include <array>
#include <span>
#include <vector>

#include <pgflume/codecs/decimal.hpp>

#include "types/codec/decimal_digits.hpp"
#include "types/codec/numeric_sign.hpp"

// A binary numeric is 16-bit words: the number of groups, the weight of the first, the sign and
// the scale, then the groups. A group is four digits, and counts 10000^weight times.
namespace pgflume {
namespace {

using detail::sign_word;
using enum sign_word;

constexpr std::size_t header_words = 4;
constexpr std::array<std::uint16_t, 4> powers_of_ten{1, 10, 100, 1000};
constexpr const char* malformed = "malformed binary numeric";

int word_at(std::string_view field, std::size_t index) {
  return detail::load_big_endian<std::uint16_t>(field.data() + 2 * index);
}

decimal read_finite(std::string_view field, int sign) {
  const std::int64_t groups = word_at(field, 0);
  const std::int64_t whole_digits = 4 * (static_cast<std::int16_t>(word_at(field, 1)) + 1);
  const int scale = word_at(field, 3);
  const auto digit_at = [&](std::int64_t place) {
    if (place >= 4 * groups) return 0;
    const auto index = static_cast<std::size_t>(place);
    return word_at(field, header_words + index / 4) / powers_of_ten[3 - index % 4] % 10;
  };
  for (std::size_t word = header_words; word < field.size() / 2; ++word) {
    if (word_at(field, word) > 9999) detail::reject(malformed);
  }
  const std::int64_t count = std::max<std::int64_t>(whole_digits + scale, 0);
  for (std::int64_t beyond_scale = count; beyond_scale < 4 * groups; ++beyond_scale) {
    if (digit_at(beyond_scale) != 0) detail::reject(malformed);
  }
  return detail::decimal_digits{sign, count, scale, digit_at}.to_decimal();
}

// The last of `groups` holds the last digit of the scale.
void write_groups(std::span<const std::uint16_t> groups, sign_word sign, int scale,
                  std::string& out) {
  while (!groups.empty() && groups.front() == 0) groups = groups.subspan(1);
  const auto weight = groups.empty() ? 0 : std::ssize(groups) - 1 - (scale + 3) / 4;
  while (!groups.empty() && groups.back() == 0) groups = groups.first(groups.size() - 1);

  const std::size_t start = out.size();
  out.resize(start + 2 * (header_words + groups.size()));
  auto put = [word = out.data() + start](auto number) mutable {
    detail::store_big_endian(word, static_cast<std::uint16_t>(number));
    word += 2;
  };
  put(groups.size());
  put(weight);
  put(sign);
  put(scale);
  for (const std::uint16_t group : groups) put(group);
}

// Takes the last `Digits` off, as the start of a group. A constant divisor needs no division.
template <std::size_t Digits>
std::uint64_t take_group(std::uint64_t& rest) {
  const std::uint64_t group = rest % powers_of_ten[Digits] * powers_of_ten[4 - Digits];
  rest /= powers_of_ten[Digits];
  return group;
}

// Fills the words from the back, so that they need no second pass.
void write_units(std::int64_t units, int scale, std::string& out) {
  std::array<char, 2 * (header_words + 6)> words;
  char* const end = words.data() + words.size();
  char* first = end;
  const auto put = [&](auto number) {
    first -= 2;
    detail::store_big_endian(first, static_cast<std::uint16_t>(number));
  };
  int weight = -1 - (scale + 3) / 4;
  const auto put_group = [&](std::uint64_t group) {
    ++weight;
    if (group != 0 || first != end) put(group);
  };
  std::uint64_t rest = detail::magnitude_of(units);
  if (scale % 4 == 1) put_group(take_group<1>(rest));
  if (scale % 4 == 2) put_group(take_group<2>(rest));
  if (scale % 4 == 3) put_group(take_group<3>(rest));
  for (; rest != 0; rest /= 10000) put_group(rest % 10000);

  const auto groups = (end - first) / 2;
  put(scale);
  put(units < 0 ? minus : plus);
  put(groups == 0 ? 0 : weight);
  put(groups);
  out.append(first, static_cast<std::size_t>(end - first));
}

void write_long(std::string_view text, int scale, std::string& out) {
  std::vector<std::uint16_t> groups(text.size() / 4 + 2);
  auto place = static_cast<std::size_t>((4 - scale % 4) % 4);  // from the right
  for (auto digit = text.rbegin(); digit != text.rend(); ++digit) {
    if (*digit == '.' || *digit == '-') continue;
    groups[groups.size() - 1 - place / 4] +=
        static_cast<std::uint16_t>((*digit - '0') * powers_of_ten[place % 4]);
    ++place;
  }
  write_groups(groups, text.starts_with('-') ? minus : plus, scale, out);
}

}  // namespace

decimal codec<decimal>::from_binary(std::string_view field, oid type) {
  using detail::read_fixed_width;
  if (type == detail::oids::int2)
    return decimal::from_units(read_fixed_width<std::int16_t>(field), 0);
  if (type == detail::oids::int4)
    return decimal::from_units(read_fixed_width<std::int32_t>(field), 0);
  if (type == detail::oids::int8)
    return decimal::from_units(read_fixed_width<std::int64_t>(field), 0);

  if (field.size() < 2 * header_words ||
      field.size() != 2 * (header_words + static_cast<std::size_t>(word_at(field, 0)))) {
    detail::reject(malformed);
  }
  switch (word_at(field, 2)) {
    case plus:
      return read_finite(field, 1);
    case minus:
      return read_finite(field, -1);
    case not_a_number:
      return decimal{"NaN"};
    case plus_infinity:
      return decimal{"Infinity"};
    case minus_infinity:
      return decimal{"-Infinity"};
    default:
      detail::reject(malformed);
  }
}

void codec<decimal>::to_binary(const decimal& value, std::string& out) {
  const auto& state = detail::access::state(value);
  if (!state.text) {
    write_units(state.units, state.scale, out);
  } else if (value.is_finite()) {
    write_long(*state.text, state.scale, out);
  } else if (value.is_nan()) {
    write_groups({}, not_a_number, 0, out);
  } else {
    write_groups({}, state.text->starts_with('-') ? minus_infinity : plus_infinity, 0, out);
  }
}

}  // namespace pgflume
