#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <pgflume/column.hpp>

#include "types/type_tree.hpp"

namespace pgflume::client {

/// How a type's text is put together, under any domains. JSON has its own forms for these.
struct type_shape {
  bool is_of_vectors() const noexcept { return (kind == array ? parts[0].kind : kind) == vector; }

  /// A `vector` is an `int2vector` or an `oidvector`.
  enum kind_type { scalar, json, array, vector, composite, hstore } kind = scalar;
  /// Between an array's elements.
  char delimiter = ',';
  /// An array's element, or a composite's attributes.
  std::vector<type_shape> parts{};
  /// Of an attribute.
  std::string name{};
  /// Of a scalar: NaN and the infinities are among its values.
  bool holds_nan = false;
};

/// Starts the comment of a column whose name does not tell it from another of its file.
inline constexpr const char* name_in_file_mark = "Named in its file: ";

/// A column of the table that is loaded.
struct table_column {
  std::string name;
  /// Under any domains.
  oid type = 0;
  std::int32_t modifier = -1;
  /// The declared type, as `format_type()` gives it, with its modifier.
  std::string type_name{};
  /// The same for `type`, without the modifier.
  std::string base_type_name{};
  /// The catalog's `typcategory` of `type`.
  char category = 'U';
  bool is_generated = false;
  bool has_binary_input = true;
  type_shape shape{};
  /// The column or its domain refuses NULL.
  bool is_not_null = false;
  /// With its domains, and that type's own default as SQL, if it has one.
  oid declared_type = 0;
  std::string type_default{};
  /// What it is without any domain, also in an array, if that is a built-in type. Else 0.
  oid built_in_type = 0;
  types::type_tree tree{};
  /// False if the type is known to refuse empty text.
  bool holds_empty = true;
  /// An expression gives its value, so a field of its name is not loaded into it.
  bool is_computed = false;
  /// It is no column, but a field as it is written, under the name that an expression gives it.
  bool is_operand = false;
  /// In a copy, the type of the source's column, as `format_type()` gives it.
  std::string source_type{};
  /// The comment that `name_in_file_mark` starts, without that mark.
  std::string name_in_file{};
};

}  // namespace pgflume::client
