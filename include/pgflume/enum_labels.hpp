#pragma once

#include <array>
#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <pgflume/detail/unspecialized.hpp>
#include <pgflume/error.hpp>

namespace pgflume {

/// Specialise it to read and send a C++ enum as a PostgreSQL one. `labels` pairs each value with
/// its exact label, in any order:
///
///     template <>
///     struct pgflume::enum_labels<mood> {
///       static constexpr std::array labels{std::pair{mood::sad, "sad"},
///                                          std::pair{mood::happy, "happy"}};
///     };
template <class Enum>
struct enum_labels : detail::unspecialized {};

namespace detail {

template <class T>
concept labelled_enum = std::is_enum_v<T> && is_specialized<enum_labels<T>>;

template <class Enum>
using enum_entry = std::pair<Enum, std::string_view>;

template <class Enum>
concept lists_labels = requires {
  requires std::is_pointer_v<decltype(&enum_labels<Enum>::labels)>;
  requires std::is_convertible_v<decltype(*std::begin(enum_labels<Enum>::labels)),
                                 enum_entry<Enum>>;
};

template <class Entries, class Member>
constexpr bool has_repeated(const Entries& entries, Member member) {
  for (std::size_t later = 1; later < entries.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      if (entries[earlier].*member == entries[later].*member) return true;
    }
  }
  return false;
}

template <class Enum>
constexpr auto checked_enum_entries() {
  static_assert(lists_labels<Enum>,
                "pgflume: enum_labels needs a public member `static constexpr std::array labels`, "
                "with a std::pair{value, label} for each value");
  using entry = enum_entry<Enum>;
  if constexpr (lists_labels<Enum>) {
    constexpr auto entries = [] {
      std::array<entry, std::size(enum_labels<Enum>::labels)> all;
      std::size_t at = 0;
      for (const auto& each : enum_labels<Enum>::labels) all[at++] = entry{each};
      return all;
    }();
    static_assert(!has_repeated(entries, &entry::first), "pgflume: enum_labels repeats a value");
    static_assert(!has_repeated(entries, &entry::second), "pgflume: enum_labels repeats a label");
    return entries;
  } else {
    return std::array<entry, 0>{};
  }
}

template <class Enum>
inline constexpr auto enum_entries = checked_enum_entries<Enum>();

}  // namespace detail

/// The label that `enum_labels` gives the value. Throws `value_error` if it gives none.
template <detail::labelled_enum Enum>
constexpr std::string_view label_of(Enum value) {
  for (const auto& [listed, label] : detail::enum_entries<Enum>) {
    if (listed == value) return label;
  }
  throw value_error{"enum_labels does not list the value " +
                    std::to_string(+static_cast<std::underlying_type_t<Enum>>(value))};
}

}  // namespace pgflume
