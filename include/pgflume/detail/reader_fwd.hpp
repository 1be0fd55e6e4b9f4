#pragma once

#include <tuple>

// What the views must know of typed reading, without its weight.
namespace pgflume {

class row_view;

namespace detail {

template <class T>
class field_reader;

template <class Row>
class row_reader;

template <class... Ts>
struct row_type_of {
  using type = std::tuple<Ts...>;
};
template <class T>
struct row_type_of<T> {
  using type = T;
};
template <>
struct row_type_of<> {
  using type = row_view;
};

/// What a call with these template arguments makes of a row.
template <class... Ts>
using row_type = typename row_type_of<Ts...>::type;

}  // namespace detail
}  // namespace pgflume
