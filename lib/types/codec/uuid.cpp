#include <pgflume/codecs/uuid.hpp>

#include "types/codec/hex.hpp"

namespace pgflume {
namespace {

constexpr std::size_t text_size = 36;
constexpr std::array<std::uint8_t, 16> octet_places{0,  2,  4,  6,  9,  11, 14, 16,
                                                    19, 21, 24, 26, 28, 30, 32, 34};
constexpr const char* not_a_uuid = "not a uuid of the form 01234567-89ab-cdef-0123-456789abcdef";

}  // namespace

uuid uuid::parse(std::string_view text) {
  if (text.size() != text_size || text[8] != '-' || text[13] != '-' || text[18] != '-' ||
      text[23] != '-') {
    detail::reject(not_a_uuid);
  }
  uuid value;
  for (std::size_t i = 0; i < octet_places.size(); ++i) {
    const int octet = detail::hex::read_pair(&text[octet_places[i]]);
    if (octet < 0) detail::reject(not_a_uuid);
    value.octets[i] = static_cast<std::uint8_t>(octet);
  }
  return value;
}

std::string uuid::to_string() const {
  std::string text;
  codec<uuid>::to_text(*this, text);
  return text;
}

void codec<uuid>::to_text(const uuid& value, std::string& out) {
  const std::size_t start = out.size();
  out.append(text_size, '-');
  for (std::size_t i = 0; i < octet_places.size(); ++i) {
    detail::hex::write_pair(value.octets[i], &out[start + octet_places[i]]);
  }
}

}  // namespace pgflume
