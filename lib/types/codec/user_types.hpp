#pragma once

#include <map>
#include <string>
#include <vector>

#include <pgflume/detail/decoder.hpp>

#include "types/type_tree.hpp"

namespace pgflume::detail {

/// What the codecs need of the catalog, to read a result's user-defined types.
class user_types {
 public:
  struct part {
    oid type = 0;
    /// Of a composite's attribute.
    std::string name{};
  };
  struct entry {
    types::type_tree::kind shape = types::type_tree::kind::scalar;
    /// The type itself, or what lies under its domains. Its shape and parts are these.
    oid base = 0;
    bool is_enum = false;
    std::vector<part> parts{};
  };

  void add(oid type, entry found) { entries_[type] = std::move(found); }
  std::size_t size() const noexcept { return entries_.size(); }
  /// Null for a type that was not looked up.
  const entry* find(oid type) const noexcept {
    const auto found = entries_.find(type);
    return found == entries_.end() ? nullptr : &found->second;
  }

 private:
  std::map<oid, entry> entries_;
};

/// Null unless the column came with a look-up that found the source's type.
const user_types::entry* entry_of(const value_source& source) noexcept;

/// A part of `whole` as a codec is to see it: a domain as its base, and a binary label as text.
oid plain_type(oid part, const value_source& whole) noexcept;

}  // namespace pgflume::detail
