#pragma once

#include <type_traits>

namespace pgflume::detail {

/// The base of a primary template that programs specialise. It tells a specialization whose member
/// is misspelt from no specialization at all.
struct unspecialized {};

template <class Traits>
concept is_specialized = !std::is_base_of_v<unspecialized, Traits>;

}  // namespace pgflume::detail
