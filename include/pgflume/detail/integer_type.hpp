#pragma once

#include <concepts>

namespace pgflume::detail {

template <class T, class... Candidates>
concept one_of_types = (std::same_as<T, Candidates> || ...);

/// Not `char` and its kin, which might mean a number or a letter.
template <class T>
concept integer_type = one_of_types<T, signed char, unsigned char, short, unsigned short, int,
                                    unsigned, long, unsigned long, long long, unsigned long long>;

}  // namespace pgflume::detail
