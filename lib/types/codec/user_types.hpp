#pragma once

#include <map>

#include <pgflume/detail/decoder.hpp>

#include "types/type_tree.hpp"

namespace pgflume::detail {

/// What the codecs need of the catalog, to read a result's user-defined types.
class user_types {
 public:
  /// `base` is the type itself, or what lies under its domains.
  void add(oid type, const types::catalog_type& base) { entries_[type] = base; }
  std::size_t size() const noexcept { return entries_.size(); }
  /// Null for a type that was not looked up.
  const types::catalog_type* find(oid type) const noexcept {
    const auto found = entries_.find(type);
    return found == entries_.end() ? nullptr : &found->second;
  }

 private:
  std::map<oid, types::catalog_type> entries_;
};

/// Null unless the column came with a look-up that found the source's type.
const types::catalog_type* entry_of(const value_source& source) noexcept;

/// A part of `whole` as a codec is to see it: a domain as its base, and a binary label as text.
oid plain_type(oid part, const value_source& whole) noexcept;

}  // namespace pgflume::detail
