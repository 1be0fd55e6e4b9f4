// Chooses the delimiter and the quoting that the table confirms.
#include <algorithm>
#include <span>
#include <utility>

#include <pgflume/error.hpp>

#include "base/remedy_text.hpp"
#include "format/read/file_sample.hpp"
#include "format/read/new_columns.hpp"
#include "format/read/text_encoding.hpp"
#include "format/write/encoder.hpp"

namespace pgflume::format {
namespace {

dialect dialect_of(const input_options& options, file_format format, char delimiter) {
  check_options({.format = format,
                 .delimiter = delimiter,
                 .null = options.null,
                 .quote = options.quote,
                 .escape = options.escape});
  if (format == file_format::text) {
    return {.delimiter = delimiter,
            .null = options.null.value_or("\\N"),
            .allows_mixed_endings = !options.format};
  }
  const char quote = options.quote.value_or('"');
  if (options.backslashes == backslash_handling::escape) {
    return {.is_csv = true,
            .delimiter = delimiter,
            .quote = quote,
            .null = options.null.value_or("\\N"),
            .has_backslash_escapes = true};
  }
  if (delimiter == '\t' && !options.format && !options.quote && !options.escape) {
    return loose_csv(delimiter, options.null.value_or(""));
  }
  return {true, delimiter, quote, options.escape.value_or(quote), options.null.value_or("")};
}

dialect with_long_delimiter(dialect syntax, std::string whole) {
  syntax.delimiter = whole.front();
  syntax.long_delimiter = std::move(whole);
  return syntax;
}

void check_dialect_options(const input_options& options) {
  if (options.format == file_format::text && options.backslashes == backslash_handling::keep) {
    throw usage_error{"in COPY text a backslash is an escape: leave out " +
                      remedy_text("input.format", "text") + " or " +
                      remedy_text("input.backslashes")};
  }
  if (options.escape && options.backslashes == backslash_handling::escape) {
    throw usage_error{"give only one of " + remedy_text("input.escape") + " and " +
                      remedy_text("input.backslashes", "escape")};
  }
  if (options.format == file_format::text && !options.force_null.empty()) {
    throw usage_error{remedy_text("input.force_null") +
                      " is for CSV, since COPY text has no quotes"};
  }
  const std::string& whole = options.long_delimiter;
  if (whole.empty()) return;
  const std::string special{'\r', '\n', '\0', '\\', options.quote.value_or('"')};
  if (options.delimiter || options.format == file_format::text || whole.size() < 2 ||
      whole.find_first_of(special) != std::string::npos) {
    throw usage_error{
        "a " + remedy_text("input.delimiter") +
        " of several characters is for CSV, and holds no quote, backslash or line break"};
  }
}

// A line without delimiters is one field in every dialect, and says nothing for any of them.
bool shows_delimiter(const dialect_reading& each) {
  return std::ranges::any_of(each.sample.records, [](const sampled_record& record) {
    return record.has_table_width && record.cells.size() > 1;
  });
}

bool is_all_records(const dialect_reading& each) {
  return std::ranges::all_of(each.sample.records, &sampled_record::could_be_record);
}

// Whether a space follows each delimiter, as it does a comma in prose.
bool is_spaced(const sampled_record& record) {
  const auto later = std::span{record.cells}.subspan(record.cells.empty() ? 0 : 1);
  const auto spaced =
      std::ranges::count_if(later, [](const std::string& cell) { return cell.starts_with(' '); });
  return spaced != 0 && spaced + std::ranges::count(later, "") == std::ssize(later);
}

// The marks, nearest first, that all these cells end with, or start with.
std::string shared_padding(std::span<const std::string> cells, bool is_at_end) {
  constexpr std::size_t longest = 3;
  std::string padding;
  const auto next_of = [&](const std::string& cell) {
    const std::size_t depth = padding.size();
    return depth < cell.size() ? cell[is_at_end ? cell.size() - 1 - depth : depth] : '\0';
  };
  while (padding.size() < longest) {
    const char next = next_of(cells.front());
    if (std::string_view{"~^*#@!$%&+=:<> "}.find(next) == std::string_view::npos ||
        !std::ranges::all_of(cells,
                             [&](const std::string& cell) { return next_of(cell) == next; })) {
      break;
    }
    padding += next;
  }
  return padding;
}

// The delimiter with what stands around each one in this record, as in ", " or "~|~". Among values,
// only padding that is alike on both sides counts.
std::string padded_delimiter(const sampled_record& record, char delimiter, bool is_header) {
  const std::span cells{record.cells};
  if (cells.size() < 2) return {};
  std::string before = shared_padding(cells.first(cells.size() - 1), true);
  std::string after = shared_padding(cells.subspan(1), false);
  if (!is_header) {
    before.erase(std::ranges::mismatch(before, after).in1, before.end());
    after = before;
  }
  if (before.empty() && (after.empty() || after.front() == ' ')) {
    return is_spaced(record) ? std::string{delimiter, ' '} : "";
  }
  return std::string{before.rbegin(), before.rend()} + delimiter + after;
}

// A blank line, a tab or a line break in quotes, or a number or a date that is empty or in quotes.
bool would_fail_as_text(const sampled_record& record, std::string_view categories,
                        bool can_be_empty) {
  if (record.is_blank && categories.size() > 1) return true;
  if (record.cells.size() != categories.size()) {
    return std::ranges::any_of(record.cells, [](const std::string& cell) {
      return cell.starts_with('"') || cell.ends_with('"');
    });
  }
  for (std::size_t at = 0; at < categories.size(); ++at) {
    const std::string& cell = record.cells[at];
    if (!has_fixed_spelling(categories[at])) continue;
    if (cell.empty() ? !can_be_empty : is_in_quotes(cell)) return true;
  }
  return false;
}

bool would_fail_as_text(const opened_input& input, const column_names& names,
                        const file_sample& text, bool has_header) {
  const std::vector<std::string>& first = text.records.front().cells;
  std::string categories;
  for (const std::string& name : has_header ? first : names.names_by_position(first.size())) {
    const table_column* const column =
        names.column_of(name, has_header ? input.encoding : input.client_encoding);
    categories += column != nullptr ? made_column(input, *column).category : '\0';
  }
  // In a sample, NULL is empty too.
  const bool can_be_empty = input.options.null || !input.options.more_nulls.empty();
  return std::ranges::any_of(std::span{text.records}.subspan(has_header ? 1 : 0),
                             [&](const sampled_record& record) {
                               return would_fail_as_text(record, categories, can_be_empty);
                             });
}

// Whether a file's start, sampled as COPY text, shows that COPY did not write it. That and CSV with
// tabs split alike, but differ in quotes, backslashes and empty fields.
bool is_rather_csv(opened_input& input, const column_names& names, const file_sample& text,
                   const std::optional<header_candidate>& header) {
  if (text.records.empty()) return false;
  const backslash_signs signs = find_backslash_signs(input.window->peek(text.records.back().end),
                                                     text.syntax.delimiter, input.encoding);
  if (signs.has_copy_null) return false;
  return signs.has_foreign_escape || (header && !header->is_exact) ||
         !input.byte_order_mark.empty() || text.has_foreign_ending ||
         would_fail_as_text(input, names, text, header.has_value());
}

class dialect_chooser {
 public:
  dialect_chooser(opened_input& input, const column_names& names, std::size_t offset)
      : input_(input), names_(names), offset_(offset) {}

  dialect_reading choose() {
    std::vector<dialect> dialects = possible_dialects(input_.options);
    const dialect_reading usual = read_as(dialects.front());
    dialect_reading best = usual;
    std::string rival;
    for (std::size_t at = 1; at < dialects.size(); ++at) {
      dialect_reading next = read_as(dialects[at]);
      if (is_better(next, best)) {
        best = std::move(next);
        rival.clear();
      } else if (is_as_good(next, best)) {
        rival = delimiter_name(next.sample.syntax);
      }
    }
    const bool is_usual = best.sample.syntax.delimiter == usual.sample.syntax.delimiter;
    // A dump's values may hold other delimiters, and even the columns' names between them.
    if (!is_usual && is_all_records(usual) && (best.header || best.fit <= usual.fit) &&
        !is_wider_by_option(best, usual)) {
      rival = delimiter_name(usual.sample.syntax);
    }
    if (!rival.empty() && !(is_usual && input_.is_described)) refuse(best.sample.syntax, rival);
    return with_padding(std::move(best));
  }

 private:
  dialect_reading read_as(dialect syntax) const {
    dialect_reading read{take_sample(input_, names_, std::move(syntax), offset_), {}};
    read.header = find_header(input_, names_, read.sample);
    for (const sampled_record& record : read.sample.records) {
      if (record.has_table_width) read.fit += record.types == type_evidence::fits ? 2 : 1;
    }
    return read;
  }

  bool is_better(const dialect_reading& next, const dialect_reading& best) const {
    if (next.matches() > best.matches()) return true;
    if (!best.sample.syntax.is_csv && next.sample.syntax.delimiter == '\t') {
      return is_rather_csv(input_, names_, best.sample, best.header);
    }
    return next.matches() == best.matches() && next.fit > best.fit && shows_delimiter(next);
  }

  // Any line suits a table of one column, but options that leave out columns say there are more.
  bool is_wider_by_option(const dialect_reading& best, const dialect_reading& usual) const {
    const input_options& options = input_.options;
    return best.header && !shows_delimiter(usual) &&
           (options.omit_extra || !options.omitted.empty());
  }

  static bool is_as_good(const dialect_reading& next, const dialect_reading& best) {
    if (best.header || next.fit != best.fit || !shows_delimiter(next)) return false;
    if (best.sample.syntax.delimiter != '\t') return true;
    // Tabs beat all but the commas of a dump.
    return next.sample.syntax.delimiter == ',' && is_all_records(next) &&
           !std::ranges::all_of(next.sample.records, is_spaced);
  }

  [[noreturn]] static void refuse(const dialect& one, const std::string& other) {
    throw usage_error{"the fields could be separated by " + delimiter_name(one) + " or by " +
                      other + ": give " + remedy_text("input.delimiter")};
  }

  dialect_reading with_padding(dialect_reading plain) const {
    const dialect& syntax = plain.sample.syntax;
    const input_options& options = input_.options;
    const bool is_given = options.delimiter || !options.long_delimiter.empty();
    if (is_given || !syntax.is_csv || plain.sample.records.empty()) return plain;
    const bool has_no_loose_name = !plain.header || plain.header->is_exact;
    if (syntax.delimiter == '\t' && has_no_loose_name) return plain;
    const bool may_be_dump = syntax.delimiter == ',' && has_no_loose_name;
    if (may_be_dump && (input_.is_described || plain.header)) return plain;
    const std::size_t first = plain.header ? plain.header->index : 0;
    const sampled_record& start = plain.sample.records[first];
    // A space after a comma hides that the next field is in quotes.
    const std::string whole =
        start.has_flaw && syntax.delimiter == ','
            ? ", "
            : padded_delimiter(start, syntax.delimiter, plain.header.has_value());
    if (whole.empty()) return plain;

    dialect_reading padded = read_as(with_long_delimiter(syntax, whole));
    if (padded.fit < plain.fit || padded.matches() < plain.matches()) return plain;
    const auto rows = std::span{padded.sample.records}.subspan(
        std::min(first + (plain.header ? 1 : 0), padded.sample.records.size()));
    const auto tight = std::ranges::count(rows, true, &sampled_record::has_tight_delimiter);
    // The spaces pad nothing if only the header has them, or only some lines of a file with none.
    const auto is_loose = [](const sampled_record& row) {
      return !row.has_tight_delimiter && row.filled > 1;
    };
    if (tight != 0 && (!plain.header || std::ranges::none_of(rows, is_loose))) return plain;
    if (changes_no_string(padded)) return padded;
    if (tight != 0 || (may_be_dump && is_all_records(plain))) {
      refuse(padded.sample.syntax, delimiter_name(syntax));
    }
    return padded;
  }

  // The server trims the other values itself.
  bool changes_no_string(const dialect_reading& padded) const {
    return padded.sample.syntax.long_delimiter.ends_with(' ') &&
           std::ranges::all_of(input_.table, has_fixed_spelling, &table_column::category);
  }

  opened_input& input_;
  const column_names& names_;
  std::size_t offset_;
};

}  // namespace

std::vector<dialect> possible_dialects(const input_options& options) {
  check_dialect_options(options);
  if (!options.long_delimiter.empty()) {
    return {
        with_long_delimiter(dialect_of(options, file_format::csv, ','), options.long_delimiter)};
  }
  const bool is_csv = options.format == file_format::csv || options.quote || options.escape ||
                      !options.force_null.empty();
  const char given = options.delimiter.value_or('\t');
  if (options.format == file_format::text) return {dialect_of(options, file_format::text, given)};
  std::vector<dialect> dialects;
  if (!is_csv && given == '\t' && !options.backslashes) {
    dialects.push_back(dialect_of(options, file_format::text, given));
  }
  const char* const usual = !is_csv && options.backslashes ? "\t,;|" : ",;\t|";
  for (const char delimiter : options.delimiter ? std::string{given} : usual) {
    const bool is_taken = delimiter == options.quote ||
                          options.null.value_or("").find(delimiter) != std::string::npos;
    if (is_taken && !options.delimiter) continue;
    dialects.push_back(dialect_of(options, file_format::csv, delimiter));
  }
  if (dialects.empty())
    throw usage_error{remedy_text("input.null") + " holds every usual delimiter: give " +
                      remedy_text("input.delimiter")};
  return dialects;
}

dialect_reading choose_dialect(opened_input& input, const column_names& names, std::size_t offset) {
  return dialect_chooser{input, names, offset}.choose();
}

std::string delimiter_name(const dialect& syntax) {
  if (!syntax.long_delimiter.empty()) return shown(syntax.long_delimiter);
  return syntax.delimiter == '\t' ? "tabs" : shown({&syntax.delimiter, 1});
}

}  // namespace pgflume::format
