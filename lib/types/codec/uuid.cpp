#include <pgflume/codecs/uuid.hpp>

#include "types/type_forms.hpp"

namespace pgflume {

uuid uuid::parse(std::string_view text) {
  uuid value;
  if (types::read_uuid(text, reinterpret_cast<char*>(value.octets.data())) == nullptr) {
    detail::reject("not a uuid of the form 01234567-89ab-cdef-0123-456789abcdef");
  }
  return value;
}

std::string uuid::to_string() const {
  std::string text;
  codec<uuid>::to_text(*this, text);
  return text;
}

void codec<uuid>::to_text(const uuid& value, std::string& out) {
  std::array<char, 36> text;
  types::render_uuid({reinterpret_cast<const char*>(value.octets.data()), 16}, text.data());
  out.append(text.data(), text.size());
}

}  // namespace pgflume
