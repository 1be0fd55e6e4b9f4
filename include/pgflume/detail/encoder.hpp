#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include <pgflume/codec.hpp>
#include <pgflume/column.hpp>

namespace pgflume::detail {

template <class T>
concept writes_text = requires(const T& value, std::string& out) {
  codec<T>::to_text(value, out);
};

template <class T>
concept writes_binary = requires(const T& value, std::string& out) {
  codec<T>::type_oid;
  codec<T>::to_binary(value, out);
};

template <class T>
concept null_constant = std::same_as<T, std::nullptr_t> || std::same_as<T, std::nullopt_t>;

template <class T>
concept plain_text =
    !writes_text<T> && !null_constant<T> && std::convertible_to<const T&, std::string_view>;

/// A codec's sending half, with its defaults filled in. Optionals and containers specialise this.
/// `to_text` is told the type that the server will read, or 0.
template <class T>
struct encoder {};

struct untyped_encoder {
  static constexpr oid type = 0;
  static constexpr bool has_binary = false;
  static constexpr std::size_t dimensions = 0;
  /// Its text puts a backslash before a backslash or a quote.
  static constexpr bool escapes = false;
  /// Of a composite, or of an array's composites, if they have `column_names`.
  static constexpr std::span<const std::string_view> attribute_names{};
};

template <writes_text T>
struct encoder<T> : untyped_encoder {
  static constexpr oid type = []() -> oid {
    if constexpr (requires { codec<T>::type_oid; }) return codec<T>::type_oid;
    return 0;
  }();
  static constexpr bool has_binary = writes_binary<T> && type != 0;

  static bool is_null(const T& /*value*/) noexcept { return false; }
  static void to_text(const T& value, [[maybe_unused]] oid target, std::string& out) {
    if constexpr (std::floating_point<T> &&
                  requires { codec<T>::to_text_for(value, target, out); }) {
      codec<T>::to_text_for(value, target, out);
    } else {
      codec<T>::to_text(value, out);
    }
  }
  static void to_binary(const T& value, std::string& out) { codec<T>::to_binary(value, out); }
};

template <null_constant T>
struct encoder<T> : untyped_encoder {
  static bool is_null(const T& /*value*/) noexcept { return true; }
  static void to_text(const T& /*value*/, oid /*target*/, std::string& /*out*/) noexcept {}
};

/// C strings, which end at their first NUL, and whatever else converts to a `std::string_view`.
template <plain_text T>
struct encoder<T> : untyped_encoder {
  static bool is_null([[maybe_unused]] const T& value) noexcept {
    if constexpr (std::is_pointer_v<T>) return value == nullptr;
    return false;
  }
  static void to_text(const T& value, oid /*target*/, std::string& out) {
    if constexpr (std::is_bounded_array_v<T>) {
      const std::string_view whole{value, std::extent_v<T>};
      out += whole.substr(0, whole.find('\0'));
    } else {
      const std::string_view text = value;
      out += text;
    }
  }
};

/// A range that has no meaning of its own, as a string or a codec's type has.
template <class T>
concept sequence = !writes_text<T> && !plain_text<T> && requires(T & values) {
  { std::begin(values) } -> std::forward_iterator;
  std::end(values);
};

template <class T>
concept writable = requires {
  encoder<T>::type;
};

}  // namespace pgflume::detail
