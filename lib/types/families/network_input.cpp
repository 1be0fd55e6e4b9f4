// Network addresses that are written in full, from text to binary.
#include <arpa/inet.h>

#include <array>

#include "base/ascii.hpp"
#include "types/families/inputs.hpp"

namespace pgflume::types {
namespace {

// Negative unless it is a number up to `largest`, with no leading zero.
int take_address_number(std::string_view& text, int largest) noexcept {
  const std::string_view number = ascii::take_digits(text);
  if (number.empty() || number.size() > 3 || (number.size() > 1 && number[0] == '0')) return -1;
  const int value = ascii::value_of(number);
  return value <= largest ? value : -1;
}

bool read_ipv4(std::string_view text, char* out) noexcept {
  for (std::size_t at = 0; at < 4; ++at) {
    if (at != 0 && !ascii::take(text, '.')) return false;
    const int octet = take_address_number(text, 255);
    if (octet < 0) return false;
    out[at] = static_cast<char>(octet);
  }
  return text.empty();
}

bool read_ipv6(std::string_view text, char* out) noexcept {
  std::array<char, INET6_ADDRSTRLEN> ended{};
  if (text.size() >= ended.size() || text.find('\0') != text.npos) return false;
  text.copy(ended.data(), text.size());
  return inet_pton(AF_INET6, ended.data(), out) == 1;
}

bool has_host_bits(const char* address, int mask, int size) noexcept {
  for (int at = mask / 8; at < size; ++at) {
    const int host_bits = at == mask / 8 ? 0xff >> mask % 8 : 0xff;
    if ((address[at] & host_bits) != 0) return true;
  }
  return false;
}

// Without a mask, the server guesses that of a network from its class.
char* convert_address(std::string_view text, bool is_network, char* out) noexcept {
  const auto address = ascii::take_while(text, [](char byte) { return byte != '/'; });
  const bool is_ipv4 = read_ipv4(address, out + 4);
  if ((!is_ipv4 && !read_ipv6(address, out + 4)) || (is_network && text.empty())) return nullptr;
  const int size = is_ipv4 ? 4 : 16;
  const int mask = ascii::take(text, '/') ? take_address_number(text, 8 * size) : 8 * size;
  if (mask < 0 || !text.empty() || (is_network && has_host_bits(out + 4, mask, size))) {
    return nullptr;
  }
  out[0] = is_ipv4 ? 2 : 3;
  out[1] = static_cast<char>(mask);
  out[2] = is_network ? 1 : 0;
  out[3] = static_cast<char>(size);
  return out + 4 + size;
}

char* convert_octets(std::string_view text, std::size_t count, char* out) noexcept {
  if (text.size() != 3 * count - 1 || (text[2] != ':' && text[2] != '-')) return nullptr;
  for (std::size_t at = 0; at < text.size() && out != nullptr; at += 3) {
    if (at != 0 && text[at - 1] != text[2]) return nullptr;
    out = read_hex({text.data() + at, 2}, out);
  }
  return out;
}

}  // namespace

char* convert_inet(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  return convert_address(text, false, out);
}

char* convert_cidr(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  return convert_address(text, true, out);
}

char* convert_macaddr(std::string_view text, const conversion_rules& /*rules*/,
                      char* out) noexcept {
  return convert_octets(text, 6, out);
}

char* convert_macaddr8(std::string_view text, const conversion_rules& /*rules*/,
                       char* out) noexcept {
  return convert_octets(text, 8, out);
}

}  // namespace pgflume::types
