// The codecs of `bytea` and `uuid`.
#include <pgflume/codecs/bytes.hpp>

#include <array>

#include <pgflume/codecs/uuid.hpp>

#include "types/type_forms.hpp"

namespace pgflume {
namespace {

bytes from_hex(std::string_view text) {
  if (text.size() % 2 != 0) detail::reject("bytea text has an odd number of hex digits");
  bytes value(text.size() / 2);
  if (!text.empty() && types::read_hex(text, reinterpret_cast<char*>(value.data())) == nullptr) {
    detail::reject("bytea text has a character that is no hex digit");
  }
  return value;
}

bool starts_with_octal_byte(std::string_view text) {
  return text.size() >= 3 && text[0] >= '0' && text[0] <= '3' && text[1] >= '0' && text[1] <= '7' &&
         text[2] >= '0' && text[2] <= '7';
}

bytes from_escapes(std::string_view text) {
  bytes value;
  value.reserve(text.size());
  while (!text.empty()) {
    int byte = static_cast<unsigned char>(text.front());
    text.remove_prefix(1);
    if (byte == '\\' && text.starts_with('\\')) {
      text.remove_prefix(1);
    } else if (byte == '\\') {
      if (!starts_with_octal_byte(text)) detail::reject("bytea text has a malformed escape");
      byte = (text[0] - '0') * 64 + (text[1] - '0') * 8 + (text[2] - '0');
      text.remove_prefix(3);
    }
    value.push_back(static_cast<std::byte>(byte));
  }
  return value;
}

}  // namespace

bytes codec<bytes>::from_text(std::string_view text) {
  return text.starts_with("\\x") ? from_hex(text.substr(2)) : from_escapes(text);
}

void codec<bytes_view>::to_text(bytes_view value, std::string& out) {
  out += "\\x";
  const std::size_t start = out.size();
  out.resize(start + 2 * value.size());
  types::write_hex({reinterpret_cast<const char*>(value.data()), value.size()}, &out[start]);
}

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
