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

/// The position of the one column with this name. Throws `type_error`.
PGFLUME_API std::size_t column_for_member(const column_list& columns, std::string_view name);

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

  /// False if only NULL suits: the server calls an untyped NULL `text`.
  static bool check(const column& origin) {
    if (decoder<T>::accepts(value_source::of(origin))) return true;
    if (holds_null<T> && origin.type_oid() == oids::text && access::state(origin).is_computed) {
      return false;
    }
    refuse(origin);
  }

  /// For a column that `check` would not vouch for.
  static void check_field(field_view field) {
    if (!check(field.column()) && !field.is_null()) refuse(field.column());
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
    check_field(field);
    return read(field);
  }

 private:
  [[noreturn]] static void refuse(const column& origin) {
    refuse_column(origin, &decoder<T>::name,
                  decoder<T>::accepts({origin.type_oid(), wire_format::text, &origin}));
  }
};

}  // namespace pgflume::detail
