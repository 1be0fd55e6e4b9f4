// Four bytes precede a binary address: its family, its prefix, whether it is a cidr, and its size.
#include <pgflume/codecs/inet.hpp>

#include <algorithm>
#include <cstring>
#include <span>

#include <pgflume/detail/fixed_width.hpp>

#include "types/type_table.hpp"

namespace pgflume {
namespace {

constexpr std::size_t address_header_size = 4;
constexpr char ipv4_family = 2;
constexpr char ipv6_family = 3;

std::size_t address_size(const inet& value) noexcept { return value.is_ipv6 ? 16 : 4; }

}  // namespace

inet inet::parse(std::string_view text) {
  std::array<char, types::render_room> binary{};
  const char* const end = types::row_of(detail::oids::inet).forms.convert(text, {}, binary.data());
  if (end == nullptr) detail::reject("not an IP address, such as 10.0.0.1, 10.0.0.0/8 or ::1");
  return codec<inet>::from_binary({binary.data(), end}, detail::oids::inet);
}

std::string inet::to_string() const {
  std::string binary;
  codec<inet>::to_binary(*this, binary);
  std::array<char, types::render_room> text{};
  const types::renderer render = types::row_of(detail::oids::inet).forms.renderer_under({});
  return {text.data(), render(binary, text.data())};
}

inet codec<inet>::from_binary(std::string_view field, oid /*type*/) {
  inet value{.is_ipv6 = field.starts_with(ipv6_family)};
  const std::size_t size = address_size(value);
  if (field.size() != address_header_size + size) detail::refuse_binary_size(field.size());
  value.prefix = static_cast<std::uint8_t>(field[1]);
  if ((!value.is_ipv6 && field[0] != ipv4_family) || value.prefix > 8 * size) {
    detail::reject("the binary address is malformed");
  }
  std::memcpy(value.address.data(), &field[address_header_size], size);
  return value;
}

void codec<inet>::to_binary(const inet& value, std::string& out) {
  const std::size_t size = address_size(value);
  const std::span<const std::uint8_t> octets = value.address;
  if (value.prefix > 8 * size) detail::reject("the prefix is longer than the address");
  if (std::ranges::any_of(octets.subspan(size), [](std::uint8_t octet) { return octet != 0; })) {
    detail::reject("an IPv4 address has only four bytes");
  }
  out += {value.is_ipv6 ? ipv6_family : ipv4_family, static_cast<char>(value.prefix), '\0',
          static_cast<char>(size)};
  out.append(reinterpret_cast<const char*>(octets.data()), size);
}

}  // namespace pgflume
