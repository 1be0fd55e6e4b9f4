#pragma once

#include <string_view>

#include <pgflume/detail/oids.hpp>

#include "types/type_forms.hpp"

namespace pgflume::types {

/// Only the catalog knows a later type, such as a domain of the user's or of information_schema.
inline constexpr oid first_unlisted_oid = 10000;

/// How a type's name shows a modifier. An export looks a type up only if it is `asked`.
enum class name_style { asked, bare, length, bits, digits, precision };

/// All that is known of a type without asking the server.
struct type_row {
  oid id;
  /// As `format_type()` spells it.
  std::string_view name;
  const type_forms& forms;
  name_style style = name_style::asked;
  /// Where an `object_name` that has a schema is listed.
  const char* catalog = nullptr;
  const char* schema_column = nullptr;
};

/// An array, or any other type that has no row, gets one with the `id` 0 that converts nothing.
const type_row& row_of(oid type) noexcept;
/// The same, by the names of the extension and of its type, joined by a dot.
const type_row& extension_row(std::string_view name) noexcept;

/// All 0 for any other type than a built-in range or multirange.
detail::oids::range_family range_family_of(oid type) noexcept;

inline family family_of(oid type) noexcept { return row_of(type).forms.kind; }

inline bool is_number(oid type) noexcept {
  const family kind = family_of(type);
  return kind == family::integer || kind == family::floating || kind == family::numeric;
}

/// Whether the text of a `sent` value means the same to a `fixed` type, or else is refused by it.
bool keeps_value(oid sent, std::size_t dimensions, oid fixed) noexcept;

/// Null where the server should print the values.
inline renderer renderer_for(oid type, const session_settings& settings) noexcept {
  return row_of(type).forms.renderer_under(settings);
}

/// Whether the text is `\x`, then what `write_hex` makes of the binary value. That has any length,
/// so it is no renderer's work.
inline bool prints_as_hex(oid type, const session_settings& settings) noexcept {
  return family_of(type) == family::bytes && settings.bytea_output == "hex";
}

}  // namespace pgflume::types
