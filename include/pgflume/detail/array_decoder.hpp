#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/detail/api.hpp>
#include <pgflume/detail/decoder.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/oids.hpp>
#include <pgflume/error.hpp>

namespace pgflume::detail {

inline constexpr std::size_t max_array_dimensions = 6;
using array_extents = std::array<std::size_t, max_array_dimensions>;

/// The elements of one array, in order. The constructor checks all of it, and throws `value_error`
/// unless it is empty or has these dimensions, each starting at 1.
class PGFLUME_API array_elements {
 public:
  array_elements(std::string_view bytes, const value_source& array, std::size_t dimensions);
  array_elements(const array_elements&) = delete;
  array_elements& operator=(const array_elements&) = delete;

  const value_source& source() const noexcept { return source_; }
  std::size_t extent(std::size_t dimension) const noexcept { return extents_[dimension]; }

  /// Nothing for NULL. There are as many as the product of the extents.
  std::optional<std::string_view> next() noexcept {
    const auto length = load_big_endian<std::int32_t>(next_);
    next_ += sizeof length;
    if (length < 0) return std::nullopt;
    const std::string_view bytes{next_, static_cast<std::size_t>(length)};
    next_ += length;
    return bytes;
  }

 private:
  std::size_t open_binary(std::string_view bytes);

  value_source source_;
  array_extents extents_{};
  std::string unquoted_;  ///< The elements of a text array, laid out as those of a binary one.
  const char* next_ = nullptr;
};

/// Unquoted text has no home that a view could point to, and no inner array is ever NULL.
template <class T>
concept readable_element =
    readable<T> && !decoder<T>::borrows && !(holds_null<T> && decoder<T>::dimensions != 0) &&
    decoder<T>::dimensions < max_array_dimensions;

template <readable_element T>
requires(!reads_text<std::vector<T>>) struct decoder<std::vector<T>>
    : container_decoder<decoder<T>::format> {
  static constexpr std::size_t dimensions = decoder<T>::dimensions + 1;
  static constexpr bool needs_user_types =
      dimensions == 1 ? decoder<T>::checks_type : decoder<T>::needs_user_types;

  static std::string name() { return "std::vector<" + decoder<T>::name() + '>'; }

  static bool accepts(const value_source& source) {
    const value_source element = parts_of(source, container::array);
    return element.type != 0 && accepts_element(element);
  }
  static bool accepts_element(const value_source& element) {
    if constexpr (dimensions == 1) {
      return decoder<T>::accepts(element);
    } else {
      return decoder<T>::accepts_element(element);
    }
  }

  static std::vector<T> decode(std::string_view bytes, const value_source& source) {
    array_elements elements{bytes, source, dimensions};
    // A binary array names its element type, which may only have been presumed.
    if (!accepts_element(elements.source())) {
      throw value_error{"the elements are of another type: cast the array in the SQL"};
    }
    return collect(elements, 0);
  }

  static std::vector<T> collect(array_elements& elements, std::size_t dimension) {
    std::vector<T> values;
    values.reserve(elements.extent(dimension));
    for (std::size_t left = elements.extent(dimension); left != 0; --left) {
      if constexpr (dimensions > 1) {
        values.push_back(decoder<T>::collect(elements, dimension + 1));
      } else if (const std::optional<std::string_view> bytes = elements.next()) {
        values.push_back(decoder<T>::decode(*bytes, elements.source()));
      } else if constexpr (holds_null<T>) {
        values.push_back(decoder<T>::null());
      } else {
        throw value_error{"an element is NULL, which takes a vector of std::optional"};
      }
    }
    return values;
  }
};

}  // namespace pgflume::detail
