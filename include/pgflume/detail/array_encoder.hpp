#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/codecs/integers.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/array_decoder.hpp>
#include <pgflume/detail/encoder.hpp>
#include <pgflume/detail/oids.hpp>
#include <pgflume/error.hpp>

namespace pgflume::detail {

/// Makes an array's element of the text from `start` on, which follows an opening quote.
PGFLUME_API void close_quoted_element(std::string& out, std::size_t start);

PGFLUME_API void append_array_header(oid element, const array_extents& extents, std::string& out);

/// No inner array is ever NULL.
template <class T>
concept writable_element = writable<T> && encoder<T>::dimensions < max_array_dimensions &&
                           (
                               encoder<T>::dimensions == 0 ||
                               requires(const T& inner) { inner[0]; });

template <writable_element T>
requires(!writes_text<std::vector<T>>) struct encoder<std::vector<T>> {
  static constexpr std::size_t dimensions = encoder<T>::dimensions + 1;
  static constexpr oid type = dimensions == 1 ? oids::array_of(encoder<T>::type) : encoder<T>::type;
  static constexpr bool has_binary = encoder<T>::has_binary && type != 0;

  static bool is_null(const std::vector<T>& /*values*/) noexcept { return false; }

  static void to_text(const std::vector<T>& values, oid target, std::string& out) {
    array_extents extents{};
    measure(values, extents, 0);
    append_text(values, oids::element_of(target), out);
  }

  static void to_binary(const std::vector<T>& values, std::string& out) {
    constexpr oid element = oids::element_of(type);
    array_extents extents{};
    measure(values, extents, 0);
    append_array_header(element, extents, out);
    append_binary(values, out);
  }

  static void measure(const std::vector<T>& values, array_extents& extents, std::size_t dimension) {
    if (extents[dimension] != 0 && extents[dimension] != values.size()) {
      throw value_error{"the inner vectors differ in size, and an SQL array is rectangular"};
    }
    if (dimension != 0 && values.empty()) {
      throw value_error{"an inner vector is empty, and an SQL array cannot hold an empty one"};
    }
    extents[dimension] = values.size();
    if constexpr (dimensions > 1) {
      for (const T& inner : values) encoder<T>::measure(inner, extents, dimension + 1);
    }
  }

  static void append_text(const std::vector<T>& values, oid element, std::string& out) {
    out += '{';
    for (const T& value : values) {
      if constexpr (dimensions > 1) {
        encoder<T>::append_text(value, element, out);
      } else if (encoder<T>::is_null(value)) {
        out += "NULL";
      } else {
        out += '"';
        const std::size_t start = out.size();
        encoder<T>::to_text(value, element, out);
        close_quoted_element(out, start);
      }
      out += element == oids::box ? ';' : ',';
    }
    if (!values.empty()) out.pop_back();
    out += '}';
  }

  static void append_binary(const std::vector<T>& values, std::string& out) {
    for (const T& value : values) {
      if constexpr (dimensions > 1) {
        encoder<T>::append_binary(value, out);
      } else {
        append_network_order(std::int32_t{-1}, out);
        if (encoder<T>::is_null(value)) continue;
        const std::size_t start = out.size();
        encoder<T>::to_binary(value, out);
        store_big_endian(&out[start - sizeof(std::int32_t)],
                         static_cast<std::int32_t>(out.size() - start));
      }
    }
  }
};

}  // namespace pgflume::detail
