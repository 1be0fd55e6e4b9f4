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

}  // namespace

// The server prints it faster than it sends it in binary.
extern constexpr type_forms boolean_forms{.kind = family::boolean,
                                          .json = json_kind::boolean,
                                          .arrow = arrow_kind::boolean,
                                          .convert = convert_bool};

}  // namespace pgflume::types
