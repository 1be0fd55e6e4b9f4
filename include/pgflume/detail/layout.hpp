#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace pgflume::detail {

/// A DataRow message starts with its type byte, its length and its field count.
inline constexpr std::size_t row_header_size = 7;

/// This many readable bytes follow every row, so that a short field takes one vector load.
inline constexpr std::size_t row_padding = 32;

/// Converts between the host's byte order and the network's.
template <std::integral T>
constexpr T swap_network_order(T value) noexcept {
  const auto bits = static_cast<std::make_unsigned_t<T>>(value);
  if constexpr (std::endian::native == std::endian::big || sizeof(T) == 1) {
    return value;
  } else if constexpr (sizeof(T) == 2) {
    return static_cast<T>(__builtin_bswap16(bits));
  } else if constexpr (sizeof(T) == 4) {
    return static_cast<T>(__builtin_bswap32(bits));
  } else {
    return static_cast<T>(__builtin_bswap64(bits));
  }
}

template <std::integral T>
T load_big_endian(const char* bytes) noexcept {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return swap_network_order(value);
}

template <std::integral T>
void store_big_endian(char* bytes, T value) noexcept {
  value = swap_network_order(value);
  std::memcpy(bytes, &value, sizeof value);
}

/// The size of a whole message, its type byte included.
inline std::size_t message_size(const char* message) noexcept {
  return std::size_t{load_big_endian<std::uint32_t>(message + 1)} + 1;
}

/// The library's way in to the private parts of public types.
struct access {
  template <class T, class... Arguments>
  static T make(Arguments&&... arguments) {
    return T(static_cast<Arguments&&>(arguments)...);
  }

  /// The wire message behind a row, or the first one behind a batch.
  template <class View>
  static const char* message(const View& view) noexcept {
    return view.message_;
  }

  /// The hidden state of a handle.
  template <class Handle>
  static auto& state(Handle& handle) noexcept {
    return handle.state_;
  }
};

}  // namespace pgflume::detail
