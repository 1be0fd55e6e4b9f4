#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

#include <pgflume/codec.hpp>
#include <pgflume/codecs/integers.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/oids.hpp>

namespace pgflume {
namespace detail {

/// Throws `value_error` for an integer that needs more than `mantissa_bits`.
PGFLUME_API double float_from(std::string_view bytes, oid type, wire_format format,
                              int mantissa_bits);
PGFLUME_API void append_float_text(double value, std::string& out);
/// `target` is the type that will read the text, or 0.
PGFLUME_API void append_float_text(double value, oid target, std::string& out);
PGFLUME_API void append_float_text(float value, oid target, std::string& out);

}  // namespace detail

/// Reads a float that is no wider, and integers that it holds exactly.
template <detail::one_of_types<float, double> T>
struct codec<T> {
 private:
  using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int mantissa_bits = std::numeric_limits<T>::digits;

 public:
  static constexpr oid type_oid = sizeof(T) == 4 ? detail::oids::float4 : detail::oids::float8;

  static bool accepts(oid type) noexcept {
    return type == type_oid || type == detail::oids::float4 || detail::is_sql_integer(type);
  }

  static T from_text(std::string_view text, oid type) {
    return static_cast<T>(detail::float_from(text, type, wire_format::text, mantissa_bits));
  }
  [[gnu::always_inline]] static T from_binary(std::string_view bytes, oid type) {
    if (__builtin_expect(type == type_oid && bytes.size() == sizeof(T), 1) != 0) {
      return std::bit_cast<T>(detail::load_big_endian<bits>(bytes.data()));
    }
    return static_cast<T>(detail::float_from(bytes, type, wire_format::binary, mantissa_bits));
  }

  /// A float gets a double's digits, so that it keeps its value in a `float8` too.
  static void to_text(T value, std::string& out) { detail::append_float_text(value, out); }
  static void to_text_for(T value, oid target, std::string& out) {
    detail::append_float_text(value, target, out);
  }
  static void to_binary(T value, std::string& out) {
    detail::append_network_order(std::bit_cast<bits>(value), out);
  }
};

}  // namespace pgflume
