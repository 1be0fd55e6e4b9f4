// pgvector's `vector`, from text to binary: its length and a zero in 16 bits each, then the floats.
#include "types/containers/conversion.hpp"
#include "types/families/short_floats.hpp"

namespace pgflume::types {
namespace {

bool take_coordinate(std::string_view& text, const conversion& real, string_tail& out) {
  ascii::take(text, ' ');
  const auto number = ascii::take_while(text, [](char byte) { return byte != ',' && byte != ']'; });
  // It holds no NaN and no infinity.
  return !number.empty() && ascii::is_digit(number.back()) &&
         out.try_commit(real.convert(number, real.rules, out.room(conversion_room)));
}

}  // namespace

bool convert_embedding(std::string_view text, const conversion& whole, string_tail& out) {
  if (!ascii::take(text, '[')) return false;
  const std::size_t header = out.size();
  out.append_word(0);
  std::size_t count = 0;
  do {
    count += short_floats::convert_run<false>(text, out) + 1;
    if (count > longest_embedding || !take_coordinate(text, whole.parts[0], out)) return false;
  } while (ascii::take(text, ','));
  out.set_word(header, count << 16);
  const std::int32_t wanted = whole.rules.modifier;
  return text == "]" && (wanted < 0 || count == static_cast<std::size_t>(wanted));
}

}  // namespace pgflume::types
