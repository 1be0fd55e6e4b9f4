#pragma once

#include <type_traits>

#include <pgflume/codecs/composite.hpp>
#include <pgflume/detail/decoder.hpp>
#include <pgflume/detail/record.hpp>
#include <pgflume/row.hpp>
#include <pgflume/row_view.hpp>

namespace pgflume::detail {

/// The types of a `Row`'s columns. A struct with a codec of its own is one column.
template <class Row>
auto column_types() {
  if constexpr (reads_one_column<Row>) {
    return type_list<Row>{};
  } else if constexpr (record_like<Row>) {
    return typename record_traits<Row>::fields{};
  } else {
    return type_list<void>{};
  }
}

template <class... Ts>
constexpr bool all_readable(type_list<Ts...> /*types*/) {
  return (readable<Ts> && ...);
}

template <class Row>
concept untyped_row = std::is_same_v<Row, row_view> || std::is_same_v<Row, row>;

template <class Row>
concept typed_row = !untyped_row<Row> && all_readable(decltype(column_types<Row>()){});

template <class Row>
concept supported_row = untyped_row<Row> || typed_row<Row>;

}  // namespace pgflume::detail
