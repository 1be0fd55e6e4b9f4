#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/column.hpp>

// What passes from a file's reader to the encoder of a COPY.
#include "types/type_tree.hpp"

namespace pgflume::format {

/// How a type's text is put together, under any domains. JSON has its own forms for these.
struct type_shape {
  /// A `vector` is an `int2vector` or an `oidvector`.
  enum kind_type { scalar, json, array, vector, composite, hstore } kind = scalar;
  /// Between an array's elements.
  char delimiter = ',';
  /// An array's element, or a composite's attributes.
  std::vector<type_shape> parts{};
  /// Of an attribute.
  std::string name{};
};

/// Appends an element of an array or a range, or an attribute of a composite, in quotes.
inline void append_quoted(std::string_view text, std::string& out) {
  out += '"';
  for (const char byte : text) {
    if (byte == '"' || byte == '\\') out += '\\';
    out += byte;
  }
  out += '"';
}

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
  bool is_domain = false;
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
};

/// Gets what was detected or skipped, in words for the user.
using note_handler = std::function<void(std::string_view)>;

/// This many bytes after any field may be read.
inline constexpr std::size_t field_padding = 64;

/// A value with its quotes and escapes undone.
struct input_field {
  const char* data = nullptr;
  std::uint32_t size = 0;
  bool is_null = false;
  /// The record does not mention the column at all. `is_null` is set too.
  bool is_absent = false;

  std::string_view bytes() const noexcept { return {data, size}; }
};

struct input_record {
  /// Where it starts, from 1. In a binary file, its number.
  std::uint64_t line = 0;
  /// As it was read, with its line ending.
  std::string_view raw{};
};

/// A record that cannot be loaded.
struct record_fault {
  /// In its batch.
  std::size_t index = 0;
  /// The cause, the column and the value, and the option that settles it. Not the line.
  std::string reason;
};

/// Some whole records. It owns all that its views point to, also after a move, and may be reused.
struct record_batch {
  std::span<const input_field> fields_of(std::size_t index) const noexcept {
    return {fields.data() + index * width, width};
  }

  std::vector<input_record> records;
  /// `width` for each record, in the order of the loaded columns. Those of a faulty one are NULL.
  std::vector<input_field> fields;
  std::size_t width = 0;
  /// In order of index.
  std::vector<record_fault> faults;
  std::vector<std::vector<char>> storage;
};

}  // namespace pgflume::format
