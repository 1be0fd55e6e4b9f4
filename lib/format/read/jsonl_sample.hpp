#pragma once

#include <vector>

#include "format/read/block_reader.hpp"
#include "format/read/column_names.hpp"

// What the start of a JSON Lines file shows. These consume nothing.
namespace pgflume::format {

/// LF, or CR in a file that has no other.
char jsonl_line_end(opened_input& input);

/// Whether the first line is an object that can only be a record. Throws `usage_error` if it could
/// as well be the value of the table's only column.
bool starts_like_jsonl(opened_input& input);

/// The `columns` option, or else the columns that the first objects have keys for. Throws
/// `usage_error`.
std::vector<table_column> jsonl_columns(opened_input& input, const column_names& names);

}  // namespace pgflume::format
