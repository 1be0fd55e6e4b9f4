// Booleans and bit strings, from text to binary.
#include <algorithm>
#include <array>

#include "base/ascii.hpp"
#include "types/type_forms.hpp"

namespace pgflume::types {
namespace {

char* convert_bool(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  if (text.size() == 1 && (text[0] == 't' || text[0] == 'f')) {
    *out = static_cast<char>(text[0] == 't');
    return out + 1;
  }
  constexpr auto words = std::to_array<std::string_view>(
      {"false", "true", "0", "1", "f", "t", "no", "yes", "n", "y", "off", "on"});
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!ascii::is_word(text, words[at])) continue;
    *out = static_cast<char>(at % 2);
    return out + 1;
  }
  return nullptr;
}

// The binary form has the number of bits, and then the bits from the left. The server checks the
// length against the column's in both formats.
char* convert_bits(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  if (text.find_first_not_of("01") != text.npos) return nullptr;
  out = put_big_endian(static_cast<std::uint32_t>(text.size()), out);
  for (; !text.empty(); text.remove_prefix(std::min<std::size_t>(8, text.size()))) {
    unsigned byte = 0;
    for (std::size_t at = 0; at < 8; ++at)
      byte = 2 * byte + (at < text.size() && text[at] == '1' ? 1 : 0);
    *out++ = static_cast<char>(byte);
  }
  return out;
}

}  // namespace

// The server prints it faster than it sends it in binary.
extern constexpr type_forms boolean_forms{.kind = family::boolean,
                                          .json = json_kind::boolean,
                                          .arrow = arrow_kind::boolean,
                                          .convert = convert_bool};

extern constexpr type_forms bit_forms{.convert = convert_bits};

}  // namespace pgflume::types
