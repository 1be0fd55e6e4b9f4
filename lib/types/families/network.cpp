// Network addresses, whose text no setting changes.
#include <array>
#include <cstdint>

#include "types/codec/hex.hpp"
#include "types/digits.hpp"
#include "types/families/inputs.hpp"

namespace pgflume::types {
namespace {

using digits::write_text;
using ipv6_groups = std::array<std::uint16_t, 8>;

struct zero_run {
  std::size_t first = 0;
  std::size_t size = 0;
};

char* write_ipv4(const char* address, char* out) noexcept {
  for (std::size_t at = 0; at < 4; ++at) {
    out = digits::write_first_block(static_cast<unsigned char>(address[at]), out);
    *out++ = '.';
  }
  return out - 1;
}

// The first of the longest. A lone zero is no run.
zero_run longest_zeros(const ipv6_groups& groups) noexcept {
  zero_run longest;
  for (std::size_t at = 0, size = 0; at < groups.size(); ++at) {
    size = groups[at] == 0 ? size + 1 : 0;
    if (size >= 2 && size > longest.size) longest = {at + 1 - size, size};
  }
  return longest;
}

char* write_groups(const ipv6_groups& groups, std::size_t first, std::size_t end,
                   char* out) noexcept {
  for (std::size_t at = first; at < end; ++at) {
    if (at != first) *out++ = ':';
    for (int shift = 12; shift >= 0; shift -= 4) {
      const unsigned leading = unsigned{groups[at]} >> shift;
      if (leading != 0 || shift == 0) *out++ = detail::hex::digits[leading & 15];
    }
  }
  return out;
}

char* write_ipv6(const char* address, char* out) noexcept {
  ipv6_groups groups{};
  for (std::size_t at = 0; at < groups.size(); ++at) {
    groups[at] = detail::load_big_endian<std::uint16_t>(address + 2 * at);
  }
  const zero_run zeros = longest_zeros(groups);
  if (zeros.size == 0) return write_groups(groups, 0, groups.size(), out);
  if (zeros.first == 0 && (zeros.size == 6 || (zeros.size == 5 && groups[5] == 0xffff))) {
    return write_ipv4(address + 12, write_text(zeros.size == 6 ? "::" : "::ffff:", out));
  }
  out = write_text("::", write_groups(groups, 0, zeros.first, out));
  return write_groups(groups, zeros.first + zeros.size, groups.size(), out);
}

// Four bytes precede the address: its family, its mask's length, whether it is a cidr, its size.
char* render_address(std::string_view binary, char* out) noexcept {
  const bool is_ipv4 = binary.size() == 8;
  if ((!is_ipv4 && binary.size() != 20) || binary[0] != (is_ipv4 ? 2 : 3)) return nullptr;
  const auto mask = static_cast<unsigned char>(binary[1]);
  const unsigned whole = is_ipv4 ? 32 : 128;
  if (mask > whole) return nullptr;
  out = is_ipv4 ? write_ipv4(binary.data() + 4, out) : write_ipv6(binary.data() + 4, out);
  if (mask == whole && binary[2] == 0) return out;
  return digits::write_first_block(mask, write_text("/", out));
}

char* render_mac_address(std::string_view binary, char* out) noexcept {
  if (binary.size() != 6 && binary.size() != 8) return nullptr;
  for (const char byte : binary) {
    detail::hex::write_pair(static_cast<std::uint8_t>(byte), out);
    out = write_text(":", out + 2);
  }
  return out - 1;
}

}  // namespace

extern constexpr type_forms inet_forms{.renderer_under = always<render_address>,
                                       .convert = convert_inet};
extern constexpr type_forms cidr_forms{.renderer_under = always<render_address>,
                                       .convert = convert_cidr};
extern constexpr type_forms macaddr_forms{.renderer_under = always<render_mac_address>,
                                          .convert = convert_macaddr};
extern constexpr type_forms macaddr8_forms{.renderer_under = always<render_mac_address>,
                                           .convert = convert_macaddr8};

}  // namespace pgflume::types
