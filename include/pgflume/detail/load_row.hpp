#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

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
    if (!std::in_range<plain>(value)) reject("an integer does not fit the type given to copy_in");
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

/// The columns of `copy_in<Ts...>`: one for each type, or for each member of a single record.
template <class... Ts>
struct load_shape {
  static_assert((writable<Ts> && ...),
                "pgflume cannot send this type: specialise pgflume::codec for it");
  static constexpr std::array<sent_type, sizeof...(Ts)> types{sent_type{
      encoder<Ts>::type, encoder<Ts>::dimensions, encoder<Ts>::has_binary, null_constant<Ts>}...};

  template <class... Values>
  static void append(load_buffer& buffer, const Values&... values) {
    static_assert(sizeof...(Values) == sizeof...(Ts), "pgflume: write() takes one value a column");
    buffer.append_values(as_declared<Ts>(values)...);
  }
};

template <class... Ts>
load_shape<Ts...> shape_of_members(type_list<Ts...>);

template <record_like Record>
requires(!writable<Record>) struct load_shape<Record> {
  using members = decltype(shape_of_members(typename record_traits<Record>::fields{}));
  static constexpr auto types = members::types;

  template <class Value>
  static void append(load_buffer& buffer, const Value& record) {
    std::apply([&](const auto&... values) { members::append(buffer, values...); },
               record_traits<Value>::tie(record));
  }
};

template <>
struct load_shape<> {
  static void append(load_buffer& buffer, row_view row) { buffer.append(row); }
};

}  // namespace pgflume::detail
