#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <pgflume/codec.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/integer_type.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/oids.hpp>

namespace pgflume {
namespace detail {

constexpr bool is_sql_integer(oid type) noexcept {
  return type == oids::int2 || type == oids::int4 || type == oids::int8 || type == oids::oid_type;
}

struct integer_bounds {
  std::int64_t lowest;
  std::uint64_t highest;
};

/// These give the value modulo 2^64, and throw `value_error` unless it is whole and within bounds.
PGFLUME_API std::uint64_t integer_from_text(std::string_view text, integer_bounds bounds);
PGFLUME_API std::uint64_t integer_from_binary(std::string_view bytes, oid type,
                                              integer_bounds bounds);

PGFLUME_API void append_integer_text(std::int64_t value, std::string& out);
PGFLUME_API void append_integer_text(std::uint64_t value, std::string& out);

[[noreturn]] PGFLUME_API void refuse_as_bigint(std::uint64_t value);

template <std::integral T>
void append_network_order(T value, std::string& out) {
  std::array<char, sizeof(T)> bytes;
  store_big_endian(bytes.data(), value);
  out.append(bytes.data(), bytes.size());
}

}  // namespace detail

/// Reads any SQL integer, `oid`, and whole `numeric` values, if the value fits. Travels as the
/// smallest of `smallint`, `integer` and `bigint` that holds every `T`. A 64-bit unsigned one is a
/// `bigint` too, so that it can use an index, and is refused from 2^63 on.
template <detail::integer_type T>
struct codec<T> {
 private:
  using limits = std::numeric_limits<T>;
  static constexpr detail::integer_bounds bounds{limits::min(), limits::max()};

 public:
  static constexpr oid type_oid = limits::digits < 16   ? detail::oids::int2
                                  : limits::digits < 32 ? detail::oids::int4
                                                        : detail::oids::int8;

  static constexpr std::string_view name =
      std::array<std::string_view, 8>{"std::uint8_t",  "std::int8_t",   "std::uint16_t",
                                      "std::int16_t",  "std::uint32_t", "std::int32_t",
                                      "std::uint64_t", "std::int64_t"}
          [2 * std::countr_zero(sizeof(T)) + (limits::is_signed ? 1 : 0)];

  static bool accepts(oid type) noexcept {
    return detail::is_sql_integer(type) || type == detail::oids::numeric;
  }

  static T from_text(std::string_view text) {
    return static_cast<T>(detail::integer_from_text(text, bounds));
  }

  [[gnu::always_inline]] static T from_binary(std::string_view bytes, oid type) {
    if constexpr (sizeof(T) >= 8) {
      if (holds<std::int64_t>(bytes, type == detail::oids::int8)) return load<std::int64_t>(bytes);
    }
    if constexpr (sizeof(T) >= 4) {
      if (holds<std::int32_t>(bytes, type == detail::oids::int4)) return load<std::int32_t>(bytes);
    }
    if (holds<std::int16_t>(bytes, type == detail::oids::int2)) return load<std::int16_t>(bytes);
    return static_cast<T>(detail::integer_from_binary(bytes, type, bounds));
  }

  static void to_text(T value, std::string& out) {
    using widest = std::conditional_t<limits::is_signed, std::int64_t, std::uint64_t>;
    detail::append_integer_text(widest{value}, out);
  }

  static void to_binary(T value, std::string& out) {
    using wire =
        std::conditional_t<(limits::digits < 16), std::int16_t,
                           std::conditional_t<(limits::digits < 32), std::int32_t, std::int64_t>>;
    if (!std::in_range<wire>(value)) detail::refuse_as_bigint(static_cast<std::uint64_t>(value));
    detail::append_network_order(static_cast<wire>(value), out);
  }

 private:
  template <class Wire>
  static bool holds(std::string_view bytes, bool is_its_type) noexcept {
    return __builtin_expect(is_its_type && bytes.size() == sizeof(Wire) &&
                                std::in_range<T>(detail::load_big_endian<Wire>(bytes.data())),
                            1) != 0;
  }
  template <class Wire>
  static T load(std::string_view bytes) noexcept {
    return static_cast<T>(detail::load_big_endian<Wire>(bytes.data()));
  }
};

}  // namespace pgflume
