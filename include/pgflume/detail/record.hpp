#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <pgflume/column_names.hpp>

namespace pgflume::detail {

template <class... Ts>
struct type_list {
  static constexpr std::size_t size = sizeof...(Ts);
};

/// A type with one member for each column or parameter: `fields` lists their types, and `tie` gives
/// something that `std::apply` unpacks. <pgflume/structs.hpp> adds plain structs.
template <class T>
struct record_traits {};

template <class... Ts>
struct record_traits<std::tuple<Ts...>> {
  using fields = type_list<std::remove_cvref_t<Ts>...>;
  static auto& tie(auto& value) noexcept { return value; }
};

template <class First, class Second>
struct record_traits<std::pair<First, Second>> {
  using fields = type_list<std::remove_cvref_t<First>, std::remove_cvref_t<Second>>;
  static auto& tie(auto& value) noexcept { return value; }
};

template <class T>
concept record_like = requires {
  typename record_traits<T>::fields;
};

template <class T>
using names_of = column_names<std::remove_cv_t<T>>;

template <class T>
concept has_column_names = is_specialized<names_of<T>> || requires {
  names_of<T>::names;
};

/// The address of a member that is not static would be a pointer to a member.
template <class T>
concept lists_names = requires {
  requires std::is_pointer_v<decltype(&names_of<T>::names)>;
  std::size(names_of<T>::names);
};

/// Empty for a record that goes by position.
template <class T>
inline constexpr auto member_names = std::array<std::string_view, 0>{};

template <has_column_names T>
inline constexpr auto member_names<T> = [] {
  std::array<std::string_view, record_traits<T>::fields::size> names;
  static_assert(lists_names<T>,
                "pgflume: column_names needs a public member `static constexpr std::array names`");
  if constexpr (lists_names<T>) {
    static_assert(std::size(names_of<T>::names) == record_traits<T>::fields::size,
                  "pgflume: column_names needs one name for each member");
    for (std::size_t at = 0; at < names.size() && at < std::size(names_of<T>::names); ++at) {
      names[at] = names_of<T>::names[at];
    }
  }
  return names;
}();

}  // namespace pgflume::detail
