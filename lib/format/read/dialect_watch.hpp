#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "base/remedy_text.hpp"
#include "format/line_error.hpp"
#include "format/read/file_sample.hpp"
#include "format/read/file_shape.hpp"
#include "format/read/text_encoding.hpp"

namespace pgflume::format {

inline message_text literal_quotes_advice() {
  return "if the quotes are part of the values, give " + remedy_text("input.quote") +
         " with a character that the input lacks";
}

/// Follows a file whose start left open how it writes backslashes and quotes. A record with two
/// readings passes, since a later one may settle them, and refuses the file at its end if none has.
class dialect_watch {
 public:
  enum class verdict { go_on, reread_as_csv };

  /// Both must outlive it.
  dialect_watch(const opened_input& input, const file_shape& shape)
      : input_(input),
        shape_(shape),
        is_guess_(shape.is_format_in_doubt),
        may_quote_nothing_(shape.syntax.is_csv && !input.has_given_format && !input.options.quote &&
                           !input.options.escape && shape.syntax.delimiter != ','),
        usually_quotes_(shape.syntax.delimiter == ';'),
        is_settled_(shape.syntax.is_csv
                        ? shape.is_read_as_copy || input.options.backslashes || input.options.escape
                        : !shape.may_lack_copy_null) {}

  void start_block(std::string_view bytes) noexcept {
    has_backslashes_ = !is_settled_ && bytes.find('\\') != std::string_view::npos;
    sees_all_ = shape_.syntax.allows_bare_quotes || has_backslashes_ || (!is_settled_ && is_guess_);
  }

  bool must_see(const split_record& record) const noexcept {
    return sees_all_ || (record.has_foreign_escape && is_guess_) ||
           (record.has_doubled_quote && !is_settled_) || may_hide_records(record);
  }

  /// Throws `value_error` where the file has signs of both readings.
  verdict see(const splitter& split, std::uint64_t line) {
    const split_record& record = split.record();
    const backslash_signs signs =
        has_backslashes_ || record.has_foreign_escape
            ? find_backslash_signs(record.raw, shape_.syntax.delimiter, input_.encoding)
            : backslash_signs{};
    if (!shape_.syntax.is_csv) return see_text(split, signs, line);
    if (may_hide_records(record)) check_hides_no_records(record, line);
    if (!is_settled_) see_csv(split, signs, line);
    if (shape_.syntax.allows_bare_quotes) see_quotes(split, line);
    return verdict::go_on;
  }

  /// Throws `value_error` if a doubt remains.
  void finish() const {
    if (doubt_) throw line_error{*doubt_};
  }

 private:
  static message_text copy_or_literal() {
    return "has backslashes that could be the escapes of COPY text or part of the values: give " +
           remedy_text("input.format", "text") + " or " + remedy_text("input.backslashes", "keep");
  }
  static message_text mysql_or_literal() {
    return "has backslashes that could be MySQL's escapes or part of the values: give " +
           remedy_choice("input.backslashes", "escape", "keep");
  }

  static line_error about_record(std::uint64_t line, std::string_view raw,
                                 const message_text& words) {
    return {line, shown(without_line_ending(raw)) + ' ' + words};
  }

  static bool is_empty_row(const split_record& record) noexcept {
    return without_line_ending(record.raw).size() < record.size;
  }

  static message_text text_or_csv(std::string_view what) {
    return "could be COPY text or CSV, which read its " + std::string{what} +
           " differently: give " + remedy_choice("input.format", "text", "csv");
  }

  verdict see_text(const splitter& split, const backslash_signs& signs, std::uint64_t line) {
    const std::string_view raw = split.record().raw;
    if (is_settled_ ? signs.has_foreign_letter : signs.has_foreign_escape) {
      if (!is_settled_ && can_turn_to_csv_ && !signs.has_copy_null) return verdict::reread_as_csv;
      throw about_record(line, raw, copy_or_literal());
    }
    if (is_settled_) return verdict::go_on;
    // CSV of one column has no delimiter to show it.
    const bool is_lone = shape_.binding.file_width == 1;
    if (signs.has_copy_null || (signs.has_escaped_backslash && !is_lone)) {
      settle();
      return verdict::go_on;
    }
    if (signs.has_copy_escape) {
      can_turn_to_csv_ = false;
      if (is_lone || input_.origin == input_origin::file || signs.has_windows_path) {
        doubt(line, raw, copy_or_literal);
      }
    }
    if (split.record().size != shape_.binding.file_width) return verdict::go_on;
    // CSV has the rule for a spreadsheet's empty rows.
    if (can_turn_to_csv_ && !is_lone && !shape_.header.empty() &&
        input_.origin == input_origin::file && is_empty_row(split.record())) {
      return verdict::reread_as_csv;
    }
    see_text_fields(split, line);
    return verdict::go_on;
  }

  void see_text_fields(const splitter& split, std::uint64_t line) {
    const column_binding& binding = shape_.binding;
    const split_record& record = split.record();
    const bool is_lone = binding.file_width == 1;
    // A stream is most likely a dump, in which a string may well be empty or in quotes.
    const bool is_suspect = is_lone || input_.origin == input_origin::file;
    for (std::size_t at = 0; at < binding.fields.size(); ++at) {
      const cell& value = split.cells()[binding.fields[at]];
      if (value.is_null || (value.size != 0 && *value.data != '"')) continue;
      can_turn_to_csv_ = false;
      const std::string_view text = value.bytes();
      if (text.empty()) {
        if (is_suspect && is_empty_row(record))
          doubt(line, record.raw, [] { return text_or_csv("empty fields"); });
      } else if (is_lone ||
                 (is_in_quotes(text) && binding.columns[at].shape.kind != type_shape::json &&
                  (is_suspect || !shape_.header.empty() ||
                   text.substr(1, text.size() - 2).find("\"\"") != text.npos))) {
        doubt(line, record.raw, [] { return text_or_csv("quotes"); });
      }
    }
  }

  void see_csv(const splitter& split, const backslash_signs& signs, std::uint64_t line) {
    const split_record& record = split.record();
    if (is_guess_ ? signs.has_foreign_escape
                  : signs.has_non_mysql_escape || record.has_doubled_quote) {
      settle();
    } else if (is_guess_ ? signs.has_copy_escape : signs.has_mysql_escape) {
      doubt(line, record.raw, is_guess_ ? copy_or_literal : mysql_or_literal);
    }
  }

  bool may_hide_records(const split_record& record) const noexcept {
    return may_quote_nothing_ && (record.lines > 1 || record.size < shape_.binding.file_width);
  }

  bool has_ditto_mark(std::string_view line) const {
    const char delimiter = shape_.syntax.delimiter;
    return line.find(std::string{delimiter, '"', delimiter}) != std::string_view::npos;
  }

  // An open quote and a later inch mark, or two ditto marks, look like the quotes of one value. The
  // lines that hold them are then whole records by themselves.
  void check_hides_no_records(const split_record& record, std::uint64_t line) const {
    const dialect& syntax = shape_.syntax;
    const std::string delimiter =
        syntax.long_delimiter.empty() ? std::string{syntax.delimiter} : syntax.long_delimiter;
    const auto fields_in = [&](std::string_view text) {
      std::size_t fields = 1;
      for (std::size_t at = 0; (at = text.find(delimiter, at)) != text.npos; at += delimiter.size())
        ++fields;
      return fields;
    };
    const auto is_record = [&](std::string_view text) {
      const std::size_t width = shape_.binding.file_width;
      return fields_in(text) == width ||
             (input_.options.allow_short_rows && fields_in(text) < width);
    };
    const std::string_view raw = without_line_ending(record.raw);
    if (usually_quotes_ && (record.lines == 1 || std::ranges::count(raw, '"') != 2 ||
                            !has_ditto_mark(raw.substr(0, raw.find('\n'))) ||
                            !has_ditto_mark(raw.substr(raw.rfind('\n') + 1)))) {
      return;
    }
    if (record.first_flaw != flaw::none || fields_in(raw) <= record.size ||
        !is_record(raw.substr(0, raw.find_first_of("\r\n"))) ||
        !is_record(raw.substr(raw.find_last_of("\r\n") + 1))) {
      return;
    }
    throw about_record(line, raw,
                       "has quotes that could enclose one value, or belong to several: give " +
                           remedy_text("input.format", "csv") + " for one value, or " +
                           literal_quotes_advice());
  }

  // A program that leaves a quote bare within one value quotes no other.
  void see_quotes(const splitter& split, std::uint64_t line) {
    const std::size_t size = std::min(split.record().size, shape_.binding.file_width);
    has_bare_quote_ |= split.record().has_bare_quote;
    has_quoted_field_ |= std::any_of(split.cells(), split.cells() + size,
                                     [](const cell& value) { return !value.is_bare; });
    if (!has_bare_quote_ || !has_quoted_field_) return;
    throw about_record(line, split.record().raw,
                       "shows that quotes stand both around the input's values and bare "
                       "within them: " +
                           literal_quotes_advice());
  }

  // `words` gives the reason. It is called only for the first, since every record may be in doubt.
  template <class Words>
  void doubt(std::uint64_t line, std::string_view raw, Words words) {
    if (!doubt_) doubt_ = about_record(line, raw, words());
  }

  void settle() noexcept {
    is_settled_ = true;
    doubt_.reset();
  }

  const opened_input& input_;
  const file_shape& shape_;
  /// No option chose between COPY text and CSV.
  bool is_guess_;
  /// No option says that the file quotes its values, and it is not the CSV of the standard.
  bool may_quote_nothing_;
  /// With semicolons, only ditto marks raise a doubt. Tabs or bars often quote nothing.
  bool usually_quotes_;
  bool is_settled_;
  /// Of the current block.
  bool sees_all_ = true;
  bool has_backslashes_ = true;
  /// The refusal for the first record with two readings.
  std::optional<line_error> doubt_;
  /// No record so far reads differently as CSV.
  bool can_turn_to_csv_ = true;
  bool has_bare_quote_ = false;
  bool has_quoted_field_ = false;
};

}  // namespace pgflume::format
