// A type as the catalog describes it, and as a tree of its parts.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "types/type_table.hpp"

namespace pgflume::types {

/// What the catalog says of one type.
struct catalog_type {
  enum class kind : char {
    scalar = 'b',
    pseudo = 'p',
    enumeration = 'e',
    domain = 'd',
    array = 'a',
    composite = 'c',
    range = 'r',
    multirange = 'm',
  };
  struct part {
    oid type = 0;
    /// These two are of a composite's attribute.
    std::string name{};
    std::int32_t modifier = -1;
  };

  oid id = 0;
  kind shape = kind::scalar;
  /// Its row in the table of types, also if it is an extension's.
  const type_row* row = &row_of(0);
  /// As `format_type()` gives it, without a modifier.
  std::string name{};
  char category = 'U';
  /// Between the elements of an array of this type.
  char delimiter = ',';
  bool can_send = true;
  bool can_receive = true;
  /// `to_json()` would call a cast that came with the type.
  bool has_json_cast = false;
  /// Of a domain.
  bool is_not_null = false;
  std::int32_t modifier = -1;
  /// An expression, or nothing.
  std::string default_sql{};
  /// The base type, the element, the attributes, a range's subtype or a multirange's range.
  std::vector<part> parts{};
};

/// A type as its values are put together, with the domains taken off at every level.
struct type_tree {
  /// An `embedding` is pgvector's `vector`.
  enum class kind { scalar, array, range, multirange, composite, embedding };

  kind shape = kind::scalar;
  /// With its domains, as a binary array or composite names its parts.
  oid declared = 0;
  /// The built-in type whose text and binary forms a scalar has. Else 0.
  oid scalar = 0;
  std::int32_t modifier = -1;
  /// The element, a range's bound, a multirange's range, or the attributes.
  std::vector<type_tree> parts{};
  /// Those of an extension's scalar, which has no fixed OID.
  const type_forms* extension = nullptr;
};

/// Facts of the binary forms of containers.
inline constexpr std::size_t most_dimensions = 6;
inline constexpr std::size_t longest_embedding = 16'000;
namespace range_flag {
inline constexpr unsigned empty = 1;
inline constexpr unsigned includes_lower = 2;
inline constexpr unsigned includes_upper = 4;
inline constexpr unsigned lacks_lower = 8;
inline constexpr unsigned lacks_upper = 16;
}  // namespace range_flag

}  // namespace pgflume::types
