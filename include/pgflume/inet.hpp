#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

#include <pgflume/detail/api.hpp>

namespace pgflume {

/// An IPv4 or IPv6 address with the length of its network's prefix, as SQL's `inet` and `cidr` are.
struct inet {
  bool is_ipv6 = false;
  /// In network order. IPv4 uses the first four, and leaves the others 0.
  std::array<std::uint8_t, 16> address{};
  /// In bits: 32 or 128 for a host.
  std::uint8_t prefix = 32;

  /// Such as "10.0.0.1", "10.0.0.0/8" or "2001:db8::1/64". Throws `value_error`.
  PGFLUME_API static inet parse(std::string_view text);
  static inet parse(std::nullptr_t) = delete;

  /// As the server prints an `inet`.
  PGFLUME_API std::string to_string() const;
  /// Writes `to_string()`.
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const inet& value) {
    return out << value.to_string();
  }

  /// By family, address and prefix. SQL orders networks in another way.
  auto operator<=>(const inet&) const = default;
};

}  // namespace pgflume
