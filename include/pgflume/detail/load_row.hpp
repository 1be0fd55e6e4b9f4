#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <pgflume/detail/load_buffer.hpp>
#include <pgflume/detail/narrowing.hpp>
#include <pgflume/detail/record.hpp>
#include <pgflume/types.hpp>

// The part of a load that knows the C++ types.
namespace pgflume::detail {

template <class T>
[[gnu::always_inline]] inline void load_buffer::append_value(const T& value, std::size_t column) {
  using coder = encoder<T>;
  const field_plan field = fields_[column];
  if (coder::is_null(value)) return append_null();
  const std::size_t start = begin_field();
  if (field.route > field_route::resized) {
    coder::to_text(value, field.type, bytes_);
  } else if constexpr (coder::has_binary) {
    coder::to_binary(value, bytes_);
  }
  const bool is_final = field.route == field_route::binary || field.route == field_route::string;
  is_final&& bytes_.size() - start < field_size_limit ? store_length(start)
                                                      : end_field(column, start);
}

template <class... Ts>
void load_buffer::append_values(const Ts&... values) {
  if (fields_.empty()) refuse_closed();
  const std::size_t row_start = bytes_.size();
  std::size_t column = 0;
  try {
    if (is_binary_) append_network_order(std::int16_t{sizeof...(Ts)}, bytes_);
    ((append_value(values, column), ++column), ...);
  } catch (const std::exception& cause) {
    refuse(cause, column, row_start);
  } catch (...) {
    bytes_.resize(row_start);
    throw;
  }
  end_row();
}

template <class T>
struct without_optional : std::type_identity<T> {};
template <class T>
struct without_optional<std::optional<T>> : std::type_identity<T> {};

/// An argument as its column's declared type, never with another value.
template <class To, class From>
decltype(auto) as_declared(const From& value) {
  using plain = typename without_optional<To>::type;
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (null_constant<From>) {
    static_assert(is_optional<To>, "pgflume: declare a column that gets NULL as std::optional");
    return To{};
  } else if constexpr (integer_type<From> && integer_type<plain>) {
    if (!std::in_range<plain>(value)) reject("an integer does not fit its declared type");
    return To{static_cast<plain>(value)};
  } else {
    static_assert(!narrows<From, To>(), "pgflume: this conversion could change the value");
    if constexpr (std::is_pointer_v<From>) {
      if (value == nullptr && !is_optional<To>) reject("a string is a null pointer");
      if (value == nullptr) return To{};
    }
    To converted = value;
    return To{std::move(converted)};
  }
}

template <class... Ts>
inline constexpr bool is_one_composite = false;
template <class T>
inline constexpr bool is_one_composite<T> = written_as_record<typename without_optional<T>::type>;

/// One column for each type.
template <class... Ts>
struct column_shape {
  static_assert((writable<Ts> && ...),
                "pgflume cannot send this type: specialise pgflume::codec for it");
  static constexpr std::array<sent_type, sizeof...(Ts)> types{sent_type{
      encoder<Ts>::type, encoder<Ts>::dimensions, encoder<Ts>::has_binary, null_constant<Ts>}...};

  static_assert((encoder<Ts>::attribute_names.empty() && ...),
                "pgflume cannot check a composite's names in a load: give that column as a tuple");

  static std::vector<std::string> columns(std::vector<std::string> given) { return given; }

  /// `Buffer` is a `load_buffer`, or else takes the values one by one, as they were given.
  template <class Buffer, class... Values>
  static void append(Buffer& buffer, const Values&... values) {
    if constexpr (sizeof...(Values) == 1 && (written_as_record<Values> && ...) &&
                  !is_one_composite<Ts...>) {
      std::apply([&](const auto&... members) { append_each(buffer, members...); },
                 record_traits<Values>::tie(values)...);
    } else {
      append_each(buffer, values...);
    }
  }

  template <class Buffer, class... Values>
  static void append_each(Buffer& buffer, const Values&... values) {
    static_assert(sizeof...(Values) == sizeof...(Ts), "pgflume: write() takes one value a column");
    if constexpr (std::is_same_v<Buffer, load_buffer>) {
      buffer.append_values(as_declared<Ts>(values)...);
    } else {
      (buffer.template add<Ts>(values), ...);
    }
  }
};

/// The columns of `copy_in<Ts...>`: one for each type, or for each member of a single record.
template <class... Ts>
struct load_shape : column_shape<Ts...> {};

template <class... Ts>
column_shape<Ts...> shape_of_members(type_list<Ts...>);

template <written_as_record Record>
struct load_shape<Record> {
  using members = decltype(shape_of_members(typename record_traits<Record>::fields{}));
  static constexpr auto types = members::types;

  /// A struct's `column_names` stand for no columns, and put the same ones in its order.
  static std::vector<std::string> columns(std::vector<std::string> given) {
    constexpr auto& names = member_names<Record>;
    const bool are_the_names =
        std::is_permutation(given.begin(), given.end(), names.begin(), names.end());
    return given.empty() || are_the_names ? std::vector<std::string>(names.begin(), names.end())
                                          : given;
  }

  template <class Buffer, class Value>
  static void append(Buffer& buffer, const Value& record) {
    std::apply([&](const auto&... values) { members::append_each(buffer, values...); },
               record_traits<Value>::tie(record));
  }
};

template <>
struct load_shape<> {
  static void append(load_buffer& buffer, row_view row) { buffer.append(row); }
};

}  // namespace pgflume::detail
