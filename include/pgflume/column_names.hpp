#pragma once

namespace pgflume {

/// Specialise it to have a struct's members meet columns by name, in any order. `names` has one
/// exact name for each member, in the members' order:
///
///     template <>
///     struct pgflume::column_names<person> {
///       static constexpr std::array names{"first", "last"};
///     };
template <class T>
struct column_names {};

}  // namespace pgflume
