#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <pgflume/detail/api.hpp>
#include <pgflume/detail/array_encoder.hpp>
#include <pgflume/detail/decoder.hpp>
#include <pgflume/detail/encoder.hpp>
#include <pgflume/detail/fixed_width.hpp>
#include <pgflume/range.hpp>

namespace pgflume::detail {

/// Takes the first range off `bytes`, with its bounds as yet undecoded.
PGFLUME_API range<std::string> take_range(std::string_view& bytes, const value_source& source);
/// Checks all of it.
PGFLUME_API std::vector<range<std::string>> split_multirange(std::string_view bytes,
                                                             const value_source& source);

template <class T>
concept readable_bound = readable<T> && !decoder<T>::borrows && !holds_null<T>;

template <readable_bound T>
requires(!reads_text<range<T>>) struct decoder<range<T>> : container_decoder<decoder<T>::format> {
  static std::string name() { return "pgflume::range<" + decoder<T>::name() + '>'; }

  static bool accepts(const value_source& source) {
    const value_source bound = parts_of(source, container::range);
    return bound.type != 0 && decoder<T>::accepts(bound);
  }

  static range<T> decode(std::string_view bytes, const value_source& source) {
    const range<std::string> raw = take_range(bytes, source);
    if (!bytes.empty()) reject("the range is malformed");
    return with_bounds_decoded(raw, source);
  }

  static range<T> with_bounds_decoded(const range<std::string>& raw, const value_source& source) {
    if (raw.is_empty) return {};
    const value_source bound = parts_of(source, container::range);
    const auto decoded = [&](const std::optional<std::string>& bytes) {
      return bytes ? std::optional<T>{decoder<T>::decode(*bytes, bound)} : std::nullopt;
    };
    return {decoded(raw.lower), decoded(raw.upper), raw.includes_lower, raw.includes_upper};
  }
};

template <readable_bound T>
struct decoder<multirange<T>> : container_decoder<decoder<T>::format> {
  static std::string name() { return "pgflume::multirange<" + decoder<T>::name() + '>'; }

  static bool accepts(const value_source& source) {
    return decoder<range<T>>::accepts(parts_of(source, container::multirange));
  }

  static multirange<T> decode(std::string_view bytes, const value_source& source) {
    const value_source part = parts_of(source, container::multirange);
    multirange<T> all;
    for (const range<std::string>& raw : split_multirange(bytes, source)) {
      all.ranges.push_back(decoder<range<T>>::with_bounds_decoded(raw, part));
    }
    return all;
  }
};

template <writable T>
requires(!writes_text<range<T>>) struct encoder<range<T>> : untyped_encoder {
  static_assert(encoder<T>::attribute_names.empty(),
                "pgflume cannot check a struct's names inside a range: use a tuple");
  static constexpr oid type = oids::ranges_of(encoder<T>::type).range;
  static constexpr bool escapes = true;

  static bool is_null(const range<T>& /*value*/) noexcept { return false; }

  static void to_text(const range<T>& value, oid /*target*/, std::string& out) {
    if (value.is_empty) {
      if (value.lower || value.upper) reject("the range has a bound, and yet is_empty is set");
      out += "empty";
      return;
    }
    out += value.includes_lower ? '[' : '(';
    if (value.lower) append_quoted_part(*value.lower, 0, out);
    out += ',';
    if (value.upper) append_quoted_part(*value.upper, 0, out);
    out += value.includes_upper ? ']' : ')';
  }
};

template <writable T>
struct encoder<multirange<T>> : untyped_encoder {
  static constexpr oid type = oids::ranges_of(encoder<T>::type).multirange;
  static constexpr bool escapes = true;

  static bool is_null(const multirange<T>& /*value*/) noexcept { return false; }

  static void to_text(const multirange<T>& value, oid /*target*/, std::string& out) {
    out += '{';
    for (const range<T>& each : value.ranges) {
      if (&each != value.ranges.data()) out += ',';
      encoder<range<T>>::to_text(each, 0, out);
    }
    out += '}';
  }
};

}  // namespace pgflume::detail
