#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/row_view.hpp>

#include "types/type_tree.hpp"

namespace pgflume::client {

using types::catalog_type;

/// Some types, and all that they are made of. It does no I/O: run `sql()`, and add its rows.
class type_catalog {
 public:
  /// Names and defaults might have no spelling in the client's encoding, so they are sent only if
  /// they are asked for.
  enum class wording { without_names, with_attribute_names, with_names };

  /// One statement, around a SELECT that gives a `place` and a `type` for each type wanted. That
  /// SELECT's rows come first in the result, by `place`, with all their columns.
  static std::string sql(std::string_view wanted_sql, wording words);

  /// False, with nothing added, for a row of the caller's own SELECT.
  bool add(row_view row);
  /// For one that is known without asking.
  void add(const catalog_type& type) { types_[type.id] = type; }

  /// A type that was not asked for is a plain scalar.
  const catalog_type& operator[](oid type) const;
  /// The type itself, or what lies under its domains.
  const catalog_type& base_of(oid type) const;
  /// The type, and all inside it.
  std::set<oid> all_in(oid type) const;
  /// The built-in type, or the built-in array, that the type is without its domains. Else 0.
  oid built_in_base_of(oid type) const;
  /// For a column of this type and modifier.
  types::type_tree tree_of(oid type, std::int32_t modifier = -1) const;

  /// Whether the type, or any inside it, passes the test.
  template <class Test>
  bool holds(oid type, Test test) const {
    for (const oid each : all_in(type)) {
      if (test((*this)[each])) return true;
    }
    return false;
  }

 private:
  std::map<oid, catalog_type> types_;
};

}  // namespace pgflume::client
