#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <pgflume/detail/decoder.hpp>
#include <pgflume/detail/encoder.hpp>

// An empty std::optional is NULL.
namespace pgflume::detail {

template <readable T>
struct decoder<std::optional<T>> : decoder<T> {
  static std::string name() { return "std::optional<" + decoder<T>::name() + '>'; }
  static std::optional<T> null() noexcept { return std::nullopt; }

  [[gnu::always_inline]] static std::optional<T> decode(std::string_view bytes,
                                                        const value_source& source) {
    return std::optional<T>{std::in_place, decoder<T>::decode(bytes, source)};
  }
};

template <writable T>
struct encoder<std::optional<T>> : encoder<T> {
  static bool is_null(const std::optional<T>& value) {
    return !value || encoder<T>::is_null(*value);
  }
  static void to_text(const std::optional<T>& value, oid target, std::string& out) {
    encoder<T>::to_text(*value, target, out);
  }
  static void to_binary(const std::optional<T>& value, std::string& out) {
    encoder<T>::to_binary(*value, out);
  }
};

}  // namespace pgflume::detail
