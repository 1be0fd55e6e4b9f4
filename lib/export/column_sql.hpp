#pragma once

#include <string>

#include "export/type_tree.hpp"

// SQL for the values that a file would not hold exactly as the server usually gives them. `value`
// is a column's name.
namespace pgflume::transfer {

/// `regclass` and its kin: a name as text, but in binary an OID that only this database knows.
bool is_catalog_name(oid type) noexcept;
/// Those of them that name something in a schema.
bool is_name_in_schema(oid type) noexcept;

/// Such a name as text, with its schema unless that is `pg_catalog` or `public`.
std::string qualified_name_sql(oid type, const std::string& value);

/// What `to_json()` gives, or the value's own text as a string wherever that would lose something.
std::string exact_json_sql(const type_tree& types, oid type, const std::string& value);

}  // namespace pgflume::transfer
