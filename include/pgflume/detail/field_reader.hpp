#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>

#include <pgflume/column.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/decoder.hpp>
#include <pgflume/field_view.hpp>

namespace pgflume::detail {

using type_namer = std::string (*)();

/// These throw `type_error`.
[[noreturn]] PGFLUME_API void refuse_column_count(const column_list& columns, std::size_t wanted);
[[noreturn]] PGFLUME_API void refuse_column(const column& origin, type_namer name,
                                            bool readable_as_text);

/// These throw `value_error`. The second is for a handler, and lets `std::bad_alloc` pass.
[[noreturn]] PGFLUME_API void refuse_null(const column& origin, std::uint64_t row, type_namer name);
[[noreturn]] PGFLUME_API void refuse_field(const column& origin, std::uint64_t row, type_namer name,
                                           const std::exception& cause);

/// Reads one column's fields. Members stay declared for any `T`, so that one error is all there is.
template <class T>
class field_reader {
 public:
  static constexpr bool borrows = false;
  static T checked(field_view /*field*/) {
    static_assert(readable<T>, "pgflume cannot read this type: specialise pgflume::codec for it");
    std::terminate();
  }
};

template <readable T>
class field_reader<T> {
 public:
  static constexpr bool borrows = decoder<T>::borrows;

  static void check(const column& origin) {
    if (decoder<T>::accepts(origin.type_oid(), origin.format())) return;
    refuse_column(origin, &decoder<T>::name,
                  decoder<T>::accepts(origin.type_oid(), wire_format::text));
  }

  /// For these three, the column must have passed `check`.
  [[gnu::always_inline]] static T read(field_view field) {
    return field.is_null() ? read_null(field) : read_value(field);
  }

  [[gnu::always_inline]] static T read_null([[maybe_unused]] field_view field) {
    if constexpr (holds_null<T>) {
      return decoder<T>::null();
    } else {
      refuse_null(field.column(), field.row_index_, &decoder<T>::name);
    }
  }

  [[gnu::always_inline]] static T read_value(field_view field) {
    try {
      return decoder<T>::decode(field.bytes(), value_source::of(field.column()));
    } catch (const std::exception& cause) {
      refuse_field(field.column(), field.row_index_, &decoder<T>::name, cause);
    }
  }

  static T checked(field_view field) {
    check(field.column());
    return read(field);
  }
};

}  // namespace pgflume::detail
