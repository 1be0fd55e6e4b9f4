#pragma once

#include <limits>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <pgflume/detail/record.hpp>

namespace pgflume::detail {

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class From, class To>
constexpr bool narrows();

/// Pairs the types off, as far as both lists go.
template <class... Froms, class... Tos>
constexpr bool any_narrows(type_list<Froms...> /*from*/, type_list<Tos...> /*to*/) {
  return false;
}
template <class From, class... Froms, class To, class... Tos>
constexpr bool any_narrows(type_list<From, Froms...> /*from*/, type_list<To, Tos...> /*to*/) {
  return narrows<std::remove_cvref_t<From>, std::remove_cvref_t<To>>() ||
         any_narrows(type_list<Froms...>{}, type_list<Tos...>{});
}

template <class T>
concept has_rep = requires {
  typename T::rep;
};
template <class T>
concept has_tuple_size = requires {
  std::tuple_size<T>::value;
};

/// Whether an implicit conversion can change a number, also within an optional, a tuple or a
/// duration.
template <class From, class To>
constexpr bool narrows() {
  if constexpr (std::is_arithmetic_v<From> && std::is_arithmetic_v<To>) {
    using from = std::numeric_limits<From>;
    using to = std::numeric_limits<To>;
    return to::digits < from::digits || (from::is_signed && !to::is_signed) ||
           (!from::is_integer && to::is_integer);
  } else if constexpr (is_optional<From>) {
    return narrows<typename From::value_type, To>();
  } else if constexpr (is_optional<To>) {
    return narrows<From, typename To::value_type>();
  } else if constexpr (has_rep<From> && has_rep<To>) {
    return narrows<typename From::rep, typename To::rep>();
  } else if constexpr (has_tuple_size<From> && has_tuple_size<To>) {
    if constexpr (record_like<From> && record_like<To>) {
      return any_narrows(typename record_traits<From>::fields{},
                         typename record_traits<To>::fields{});
    }
  }
  return false;
}

}  // namespace pgflume::detail
