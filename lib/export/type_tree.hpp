#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <pgflume/connection.hpp>

namespace pgflume::transfer {

struct type_node {
  enum class kind { scalar, domain, array, composite, range };
  struct part {
    oid type = 0;
    /// Of a composite's attribute, quoted for SQL.
    std::string name{};
  };

  oid id = 0;
  kind shape = kind::scalar;
  bool has_binary_form = true;
  /// `to_json()` would call a cast that came with the type, and need not be exact. hstore's is.
  bool has_own_json = false;
  /// The base type, the element, the attributes, a range's subtype or a multirange's range.
  std::vector<part> parts{};
};

/// Some types, and all that they are made of.
class type_tree {
 public:
  /// Asks the server once for each level of nesting.
  type_tree(connection& db, std::vector<oid> types);

  /// A type that was not asked for is a plain scalar.
  const type_node& operator[](oid type) const;

  /// Whether the type, or any inside it, passes the test.
  template <class Test>
  bool holds(oid type, Test test) const {
    const type_node& node = (*this)[type];
    return test(node) ||
           std::any_of(node.parts.begin(), node.parts.end(),
                       [&](const type_node::part& each) { return holds(each.type, test); });
  }

 private:
  std::map<oid, type_node> nodes_;
};

}  // namespace pgflume::transfer
