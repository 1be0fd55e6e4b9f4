#pragma once

// Makes plain structs serve as rows, as parameter sets and as composites. Members meet columns by
// name if the struct has `column_names`, and otherwise in their order. A struct must be an
// aggregate with no base class and no C array. Needs Boost's headers, 1.75 or later.

#include <cstddef>
#include <type_traits>
#include <utility>

#include <boost/pfr/core.hpp>
#include <boost/pfr/tuple_size.hpp>

#include <pgflume/column_names.hpp>
#include <pgflume/detail/record.hpp>
#include <pgflume/types.hpp>

namespace pgflume::detail {

template <class Derived>
struct any_base_of {
  template <class Base>
  requires(std::is_base_of_v<Base, Derived> && !std::is_same_v<Base, Derived>)
  // NOLINTNEXTLINE(*-explicit-*): it stands in for an initializer
  operator Base() const;
};

/// A base class, if there is one, is an aggregate's first element.
template <class T>
concept has_base = requires {
  T{any_base_of<T>{}};
};

template <class T>
concept plain_struct = std::is_class_v<T> && std::is_aggregate_v<T> && !has_base<T> && !requires {
  std::tuple_size<T>::value;
};

template <class T, std::size_t... Positions>
type_list<std::remove_const_t<boost::pfr::tuple_element_t<Positions, T>>...> member_types(
    std::index_sequence<Positions...>);

template <plain_struct T>
struct record_traits<T> {
  using fields = decltype(member_types<T>(std::make_index_sequence<boost::pfr::tuple_size_v<T>>{}));
  static auto tie(auto& value) noexcept { return boost::pfr::structure_tie(value); }
};

}  // namespace pgflume::detail
