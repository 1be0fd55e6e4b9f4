#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include <pgflume/codecs/integers.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/array_decoder.hpp>
#include <pgflume/detail/encoder.hpp>
#include <pgflume/detail/narrowing.hpp>
#include <pgflume/detail/oids.hpp>
#include <pgflume/error.hpp>

namespace pgflume::detail {

/// Makes an array's element of the text from `start` on, which follows an opening quote.
PGFLUME_API void close_quoted_element(std::string& out, std::size_t start);

PGFLUME_API void append_array_header(oid element, const array_extents& extents, std::string& out);

/// Makes a quoted part of a container's text.
template <class T>
void append_quoted_part(const T& value, oid target, std::string& out) {
  out += '"';
  const std::size_t start = out.size();
  encoder<T>::to_text(value, target, out);
  close_quoted_element(out, start);
}

template <class Values>
using sequence_element = std::iter_value_t<decltype(std::begin(std::declval<Values&>()))>;

/// No inner array is ever NULL.
template <class T>
concept writable_element = writable<T> && encoder<T>::dimensions < max_array_dimensions &&
                           !(encoder<T>::dimensions != 0 && is_optional<T>);

/// A path is a range of paths.
template <class Values>
concept written_as_array =
    sequence<Values> && !std::is_same_v<sequence_element<Values>, std::remove_cv_t<Values>> &&
    writable_element<sequence_element<Values>>;

template <written_as_array Values>
struct encoder<Values> {
  using element_type = sequence_element<Values>;
  using inner = encoder<element_type>;

  static constexpr std::size_t dimensions = inner::dimensions + 1;
  static constexpr oid type = dimensions == 1 ? oids::array_of(inner::type) : inner::type;
  static constexpr bool has_binary = inner::has_binary && type != 0;
  static constexpr bool escapes = true;
  static constexpr std::span<const std::string_view> attribute_names = inner::attribute_names;

  static bool is_null(const Values& /*values*/) noexcept { return false; }

  static void to_text(const Values& values, oid target, std::string& out) {
    array_extents extents{};
    measure(values, extents, 0);
    append_text(values, oids::element_of(target), out);
  }

  static void to_binary(const Values& values, std::string& out) {
    constexpr oid element = oids::element_of(type);
    array_extents extents{};
    measure(values, extents, 0);
    append_array_header(element, extents, out);
    append_binary(values, out);
  }

  static void measure(const Values& values, array_extents& extents, std::size_t dimension) {
    std::size_t size = 0;
    for ([[maybe_unused]] const element_type& value : iterable(values)) {
      if constexpr (dimensions > 1) inner::measure(value, extents, dimension + 1);
      ++size;
    }
    if (extents[dimension] != 0 && extents[dimension] != size) {
      throw value_error{"the inner vectors differ in size, and an SQL array is rectangular"};
    }
    if (dimension != 0 && size == 0) {
      throw value_error{"an inner vector is empty, and an SQL array cannot hold an empty one"};
    }
    extents[dimension] = size;
  }

  static void append_text(const Values& values, oid element, std::string& out) {
    out += '{';
    const std::size_t start = out.size();
    for (const element_type& value : iterable(values)) {
      if (out.size() != start) out += element == oids::box ? ';' : ',';
      if constexpr (dimensions > 1) {
        inner::append_text(value, element, out);
      } else if (inner::is_null(value)) {
        out += "NULL";
      } else {
        append_quoted_part(value, element, out);
      }
    }
    out += '}';
  }

  static void append_binary(const Values& values, std::string& out) {
    for (const element_type& value : iterable(values)) {
      if constexpr (dimensions > 1) {
        inner::append_binary(value, out);
      } else {
        append_network_order(std::int32_t{-1}, out);
        if (inner::is_null(value)) continue;
        const std::size_t start = out.size();
        inner::to_binary(value, out);
        store_big_endian(&out[start - sizeof(std::int32_t)],
                         static_cast<std::int32_t>(out.size() - start));
      }
    }
  }

 private:
  // A view such as a filter cannot be iterated while it is const, but is cheap to copy.
  static decltype(auto) iterable(const Values& values) {
    if constexpr (requires { std::begin(values); }) {
      return values;
    } else {
      return Values{values};
    }
  }
};

}  // namespace pgflume::detail
