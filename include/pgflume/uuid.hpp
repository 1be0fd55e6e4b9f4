#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

#include <pgflume/detail/api.hpp>

namespace pgflume {

/// A `uuid`, ordered as the server orders it. The default is all zeros.
struct uuid {
  /// In the order of the text form.
  std::array<std::uint8_t, 16> octets{};

  /// Reads the 8-4-4-4-12 form, in either case. Throws `value_error` for any other.
  PGFLUME_API static uuid parse(std::string_view text);
  static uuid parse(std::nullptr_t) = delete;
  /// The 8-4-4-4-12 form, in lower case.
  PGFLUME_API std::string to_string() const;
  /// Writes `to_string()`.
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const uuid& value) {
    return out << value.to_string();
  }

  friend auto operator<=>(const uuid&, const uuid&) = default;
};

}  // namespace pgflume

template <>
struct std::hash<pgflume::uuid> {
  std::size_t operator()(const pgflume::uuid& value) const noexcept {
    return std::hash<std::string_view>{}(
        {reinterpret_cast<const char*>(value.octets.data()), value.octets.size()});
  }
};
