// A file's first records, and what they say of its dialect and its header. backslash_signs.cpp,
// header_signs.cpp, header_search.cpp and dialect_choice.cpp each do the part of their name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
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

/// Starts at `offset`, which is past any `sep=` line, and consumes nothing.
file_sample take_sample(opened_input& input, const column_names& names, dialect syntax,
                        std::size_t offset);

inline std::string_view without_line_ending(std::string_view raw) noexcept {
  return raw.substr(0, raw.find_last_not_of("\r\n") + 1);
}

inline bool is_in_quotes(std::string_view text) noexcept {
  return text.size() >= 2 && text.front() == '"' && text.back() == '"';
}

/// Whether a record is nothing but white space. A tab may be a delimiter.
bool is_blank(const split_record& record) noexcept;

/// What the backslashes in some whole lines say of the program that wrote them.
struct backslash_signs {
  /// A field is `\N`, a line is `\.`, or U+FEFF is escaped as at the start of a dump.
  bool has_copy_null = false;
  /// A doubled one where only a program that escapes puts it: within a value that is no JSON, or
  /// before the `x` of a `bytea`.
  bool has_escaped_backslash = false;
  /// One of COPY's escapes, such as `\t` or `\\`.
  bool has_copy_escape = false;
  /// The same in a value that starts as `C:\temp` or `\\nas\temp` does.
  bool has_windows_path = false;
  /// One that COPY never writes, such as `\k`.
  bool has_foreign_escape = false;
  /// The same, and not before a tab or a line break, where MySQL writes it.
  bool has_foreign_letter = false;
  /// One that MySQL writes for a backslash or a line break, and one that it never writes.
  bool has_mysql_escape = false;
  bool has_non_mysql_escape = false;
};

backslash_signs find_backslash_signs(std::string_view lines, char delimiter,
                                     std::string_view encoding);

/// What sets a line apart from the records below it, where no table can confirm its names. A column
/// is typed if most of the records hold values in it: numbers, dates and the like.
struct header_signs {
  /// The line's types prove that it is no record.
  bool is_proven() const noexcept { return alike == 0 && (named > 0 || has_run_of_years); }
  /// That, or it is written in another style than the records.
  bool is_set_apart() const noexcept {
    return is_proven() || (has_other_style && alike == 0 && !has_stray_value && !is_like_data);
  }

  /// Its words above typed columns, and those of them above columns that hold no other word.
  std::size_t named = 0;
  std::size_t strictly_named = 0;
  /// Its years and dates above typed columns that hold none.
  std::size_t periods = 0;
  /// Its other values above typed columns.
  std::size_t alike = 0;
  bool starts_with_value = false;
  /// It has a value above a column that is not typed.
  bool has_stray_value = false;
  /// Two of its periods are neighbours, as in `2020,2021`.
  bool has_run_of_years = false;
  /// Its words share a letter case that a column never has, or one lacks the digits or the address
  /// that its column always has.
  bool has_other_style = false;
  /// It has an address, a NULL, or a word that its column has again.
  bool is_like_data = false;
};

header_signs signs_of(const sampled_record& line, std::span<const sampled_record> below,
                      std::string_view encoding);

/// The record of a sample that is most like a header.
struct header_candidate {
  std::size_t index = 0;
  /// How many of its cells name a column.
  std::size_t matches = 0;
  /// All that are not empty do.
  bool is_complete = false;
  /// And each is spelled as the table spells it.
  bool is_exact = false;
  /// Every cell stands for a column, if only by its place.
  bool is_whole = false;
};

std::optional<header_candidate> find_header(const opened_input& input, const column_names& names,
                                            const file_sample& sample);

/// Throws `usage_error` if skipping the candidate and what is above it could drop a row of data.
void check_header(const opened_input& input, const column_names& names, const file_sample& sample,
                  const header_candidate& header);

/// The part of that check that concerns the lines above the header.
void check_titles(std::span<const sampled_record> above, const sampled_record& header);

/// Throws `usage_error` for a line that could be a header or a record.
[[noreturn]] void refuse_header_or_row(const sampled_record& record);

/// A file's start in one dialect.
struct dialect_reading {
  std::size_t matches() const noexcept { return header ? header->matches : 0; }

  file_sample sample;
  std::optional<header_candidate> header;
  /// How well the records suit the table, column by column.
  std::size_t fit = 0;
};

/// The one that the table confirms, of the records from `offset` on. Throws `usage_error` if there
/// are two.
dialect_reading choose_dialect(opened_input& input, const column_names& names, std::size_t offset);

/// Those that the options allow. The first is the one to take if the file shows nothing.
std::vector<dialect> possible_dialects(const input_options& options);

/// For a message.
std::string delimiter_name(const dialect& syntax);

}  // namespace pgflume::format
