#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "format/read/block_reader.hpp"
#include "format/read/column_names.hpp"
#include "format/read/splitter.hpp"

namespace pgflume::format {

/// Whether a record's values suit the types of the columns in whose places they stand.
enum class type_evidence { none, fits, mixed, misfits };

struct sampled_record {
  /// NULL is empty.
  std::vector<std::string> cells;
  std::uint64_t line = 0;
  std::uint64_t lines = 1;
  /// Its bytes in the file.
  std::size_t start = 0;
  std::size_t end = 0;
  /// How many cells are not empty.
  std::size_t filled = 0;
  bool is_blank = false;
  /// A bit for each of the first 64 cells.
  std::uint64_t needlessly_quoted = 0;
  std::uint64_t unquoted = 0;
  bool has_flaw = false;
  bool has_tight_delimiter = false;
  /// It has the number of fields that a file without a header needs.
  bool has_table_width = false;
  type_evidence types = type_evidence::none;

  bool could_be_record() const noexcept {
    return has_table_width && !has_flaw &&
           (types == type_evidence::none || types == type_evidence::fits);
  }
};

/// A file's first records, as one dialect reads them.
struct file_sample {
  dialect syntax;
  std::vector<sampled_record> records;
  /// The first record ends in CRLF or CR.
  bool has_foreign_ending = false;
};

/// Starts at `offset`, where `line` is, and consumes nothing.
file_sample take_sample(opened_input& input, const column_names& names, dialect syntax,
                        std::size_t offset, std::uint64_t line);

inline std::string_view without_line_ending(std::string_view raw) noexcept {
  return raw.substr(0, raw.find_last_not_of("\r\n") + 1);
}

inline bool is_in_quotes(std::string_view text) noexcept {
  return text.size() >= 2 && text.front() == '"' && text.back() == '"';
}

/// Whether a record is nothing but white space. A tab may be a delimiter.
bool is_blank(const split_record& record) noexcept;

}  // namespace pgflume::format
