#pragma once

#include <pgflume/detail/unspecialized.hpp>

namespace pgflume {

/// Specialise it to have a struct's members meet columns by name, in any order. `names` has one
/// exact name for each member, in the members' order:
///
///     template <>
///     struct pgflume::column_names<person> {
///       static constexpr std::array names{"first", "last"};
///     };
///
/// A specialization with no such member, public and static, does not compile where it is used.
template <class T>
struct column_names : detail::unspecialized {};

}  // namespace pgflume
