#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "format/read/byte_marks.hpp"
#include "format/records.hpp"

namespace pgflume::format {

enum class line_ending { unknown, lf, crlf, cr };

/// The syntax of COPY text or CSV.
struct dialect {
  bool is_csv = false;
  char delimiter = '\t';
  char quote = '\\';
  char escape = '\\';
  std::string null;
  /// The header's. Without one, the first record settles it.
  line_ending ending = line_ending::unknown;
  /// All of a delimiter of several bytes, of which `delimiter` is the first.
  std::string long_delimiter{};
  /// CSV in which a backslash escapes as in MySQL, within quotes and without.
  bool has_backslash_escapes = false;
  /// CSV in which a quote matters only at a field's start.
  bool allows_bare_quotes = false;
  /// Text in which LF and CRLF may both end lines, as they always may in CSV.
  bool allows_mixed_endings = false;
};

/// CSV in which a quote matters only at a field's start: how files of tabs are usually meant.
inline dialect loose_csv(char delimiter, std::string null) {
  return {.is_csv = true,
          .delimiter = delimiter,
          .quote = '"',
          .escape = '"',
          .null = std::move(null),
          .allows_bare_quotes = true};
}

/// Whether COPY text writes this after a backslash, other than in NULL.
constexpr bool is_copy_escape(char letter, char delimiter) noexcept {
  return std::string_view{"\\bfnrtv"}.find(letter) != std::string_view::npos ||
         (letter == delimiter && letter != '\t');
}

/// A field of the file, before it is matched to a column.
struct cell : input_field {
  /// Neither quoted nor escaped.
  bool is_bare = false;
};

enum class flaw : std::uint8_t {
  none,
  stray_quote,
  text_after_quote,
  stray_return,
  other_line_ending,
  end_marker,
  lone_backslash,
  // After these two, it is unknown where the next record starts.
  unclosed_quote,
  runaway_quote,
};

struct split_record {
  std::string_view raw;
  /// The number of fields, which may be more than were kept.
  std::size_t size = 0;
  std::uint64_t lines = 1;
  flaw first_flaw = flaw::none;
  std::size_t flawed_cell = 0;
  /// An octal or hex escape gave NUL or a byte above 127.
  bool has_odd_escape = false;
  /// It has an escape that COPY reads but never writes.
  bool has_foreign_escape = false;
  bool has_doubled_quote = false;
  bool has_bare_quote = false;
  /// An unquoted value follows a long delimiter that lacks its last space.
  bool has_tight_delimiter = false;
};

/// Cuts a file's blocks into records and fields, visiting only the marked bytes.
class splitter {
 public:
  /// Keeps the first `kept_cells` fields of each record.
  splitter(dialect syntax, std::string_view encoding, std::size_t kept_cells);

  /// `text` starts at a record's edge and is followed by 64 zeros. `scratch` has room for as much.
  void start(std::string_view text, bool is_last, char* scratch);
  /// False if no whole record is left, after which only `start` may be called.
  bool next() { return syntax_.long_delimiter.empty() ? next_record() : next_long_delimited(); }

  /// Gives a short record as many fields as are kept.
  void fill_with_nulls() noexcept {
    for (; record_.size + 1 < cells_.size(); ++record_.size)
      cells_[record_.size] = {{text_, 0, true}, true};
  }

  const split_record& record() const noexcept { return record_; }
  const cell* cells() const noexcept { return cells_.data(); }
  /// How many bytes the records so far took.
  std::size_t used() const noexcept { return used_; }

 private:
  bool next_record();
  bool next_long_delimited();
  /// That of the delimiter at this place, or 0.
  std::size_t delimiter_size(std::size_t at) const noexcept;
  bool ends_field(std::size_t at) const noexcept;
  std::size_t next_mark_from(std::size_t place) noexcept;
  // These take a field's start and its first mark, and return its end.
  std::size_t read_csv(std::size_t start, std::size_t at, cell& value) noexcept;
  std::size_t read_text(std::size_t start, std::size_t at, cell& value) noexcept;
  std::size_t read_quoted(std::size_t start, cell& value) noexcept;
  std::size_t read_escape(std::size_t at) noexcept;
  std::size_t read_mysql_escape(std::size_t at) noexcept;
  bool end_record(std::size_t at) noexcept;
  void keep(std::size_t start, std::size_t end) noexcept;
  void report(flaw found) noexcept;

  dialect syntax_;
  byte_marker marker_;
  std::vector<std::uint64_t> words_;
  std::vector<cell> cells_;
  line_ending ending_ = syntax_.ending;

  const char* text_ = nullptr;
  std::size_t size_ = 0;
  bool is_last_ = false;
  char* scratch_ = nullptr;
  mark_cursor marks_;
  std::size_t used_ = 0;
  split_record record_;
};

}  // namespace pgflume::format
