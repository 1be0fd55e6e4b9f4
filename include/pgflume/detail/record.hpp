#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

namespace pgflume::detail {

template <class... Ts>
struct type_list {};

/// A type with one member for each column or parameter: `fields` lists their types, and `tie` gives
/// something that `std::apply` unpacks. <pgflume/structs.hpp> adds plain structs.
template <class T>
struct record_traits {};

template <class... Ts>
struct record_traits<std::tuple<Ts...>> {
  using fields = type_list<std::remove_const_t<Ts>...>;
  static auto& tie(auto& value) noexcept { return value; }
};

template <class First, class Second>
struct record_traits<std::pair<First, Second>> {
  using fields = type_list<std::remove_const_t<First>, std::remove_const_t<Second>>;
  static auto& tie(auto& value) noexcept { return value; }
};

template <class T>
concept record_like = requires {
  typename record_traits<T>::fields;
};

}  // namespace pgflume::detail
