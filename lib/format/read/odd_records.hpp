#pragma once

#include <algorithm>
#include <bitset>
#include <string>
#include <vector>

#include "base/ascii.hpp"
#include "base/encodings.hpp"
#include "base/remedy_text.hpp"
#include "format/read/file_sample.hpp"
#include "format/read/file_shape.hpp"
#include "format/read/text_encoding.hpp"

namespace pgflume::format {

/// Judges the records that would load, but that people's files hold without meaning them as they
/// stand: a spreadsheet's empty rows, a header that comes again, and words for NULL.
class odd_records {
 public:
  struct verdict {
    /// What the line is, if it is to be skipped.
    std::string_view skipped_as{};
    /// Why it cannot be loaded, if so.
    message_text fault{};
    /// The fault casts doubt on the records after it.
    bool spoils_the_rest = false;
    /// The line is skipped after all if no record follows it.
    bool may_be_padding = false;
  };

  static constexpr std::string_view only_delimiters = "only delimiters";

  /// Both must outlive it.
  odd_records(const opened_input& input, const file_shape& shape) : input_(input), shape_(shape) {
    const input_options& options = input.options;
    const bool is_null_known = shape.is_read_as_copy || options.null ||
                               (!shape.syntax.is_csv && !shape.may_lack_copy_null);
    for (const std::string_view word : {"\\N", "NULL", "null"}) {
      const bool is_named = std::ranges::count(options.more_nulls, word, &null_spelling::text) != 0;
      if (!is_null_known && !is_named && word != shape.syntax.null) null_words_.push_back(word);
    }
    for (std::size_t at = 0; at < shape.binding.fields.size() && !null_words_.empty(); ++at) {
      if (takes_any_word(shape.binding.columns[at]))
        word_fields_.push_back(shape.binding.fields[at]);
    }

    const line_handling usual = shape.is_read_as_copy ? line_handling::load : line_handling::skip;
    if (options.repeated_header.value_or(usual) == line_handling::load) return;
    header_initials_.set(static_cast<unsigned char>(utf8_mark.front()));
    std::vector<std::string> starts = shape.header;
    for (const file_shape::title& each : shape.titles) starts.push_back(each.first_field);
    for (const std::string& name : starts) {
      if (name.empty()) continue;
      const auto initial = static_cast<unsigned char>(name.front());
      header_initials_.set(initial);
      if (ascii::is_letter(name.front())) header_initials_.set(initial ^ 0x20U);
      header_sizes_.set(name.size() % header_sizes_.size());
    }
  }

  /// Quick, and true of every record for which `judge` has a verdict.
  bool may_be_odd(const splitter& split) const noexcept {
    const split_record& record = split.record();
    if (record.size != shape_.binding.file_width || record.size == 0) return true;
    const cell* const cells = split.cells();
    if (cells->size == 0 ? cells[record.size - 1].size == 0 : may_start_header(*cells)) return true;
    for (const std::size_t field : word_fields_) {
      if (may_be_null_word(cells[field])) return true;
    }
    return false;
  }

  verdict judge(const splitter& split) const {
    const split_record& record = split.record();
    const std::size_t width = shape_.binding.file_width;
    if (shape_.syntax.is_csv && std::min(record.size, width) > 1 &&
        input_.origin != input_origin::export_part) {
      const std::string filler = shape_.syntax.long_delimiter + shape_.syntax.delimiter + "\r\n";
      if (record.raw.find_first_not_of(filler) == std::string_view::npos &&
          std::all_of(split.cells(), split.cells() + std::min(record.size, width),
                      [](const cell& value) { return value.size == 0; })) {
        return judge_empty_row(record.size);
      }
    }
    if (header_initials_.any() && std::ranges::count(shape_.titles, without_line_ending(record.raw),
                                                     &file_shape::title::line) != 0) {
      return {"a title again"};
    }
    if (record.size != width || width == 0) return {};
    if (header_initials_.any()) {
      if (verdict found = judge_header(split); !found.skipped_as.empty() || !found.fault.empty()) {
        return found;
      }
    }
    return {.fault = null_word_fault(split)};
  }

 private:
  // The server refuses the words in the other columns, and `null` is JSON's own.
  static bool takes_any_word(const table_column& column) {
    return column.shape.kind != type_shape::json &&
           std::string_view{"SUE"}.find(column.category) != std::string_view::npos;
  }

  bool may_start_header(const cell& first) const noexcept {
    return header_initials_[static_cast<unsigned char>(*first.data)] &&
           (header_sizes_[first.size % header_sizes_.size()] || *first.data == '\xef');
  }
  static bool may_be_null_word(const cell& value) noexcept {
    return value.size == 4 ? (*value.data | 0x20) == 'n' : value.size == 2 && *value.data == '\\';
  }

  verdict judge_empty_row(std::size_t width) const {
    verdict skipped{only_delimiters};
    if (input_.options.empty_rows) {
      return input_.options.empty_rows == line_handling::skip ? skipped : verdict{};
    }
    const bool holds_nulls = shape_.syntax.null.empty();
    const auto refuses = [&](const table_column& column) {
      return holds_nulls ? column.is_not_null : has_fixed_spelling(column.category);
    };
    if (width != shape_.binding.file_width || !shape_.may_be_dump ||
        std::ranges::any_of(shape_.binding.columns, refuses)) {
      return skipped;
    }
    if (shape_.is_read_as_copy) return {};
    return {
        .fault =
            "the line has only delimiters, and could be a spreadsheet's empty row or a row "
            "with no values: give " +
            remedy_choice("input.empty_rows", "skip", "load"),
        // A spreadsheet saves a file with a header, and pads it with the rows that were once used.
        .may_be_padding = !shape_.header.empty() && input_.may_be_spreadsheet};
  }

  verdict judge_header(const splitter& split) const {
    std::string_view raw = without_line_ending(split.record().raw);
    const bool has_mark = raw.starts_with(utf8_mark) && input_.encoding == "UTF8";
    if (has_mark) raw.remove_prefix(utf8_mark.size());
    if (shape_.header.empty() || raw != shape_.raw_header) {
      if (has_mark && !input_.byte_order_mark.empty()) {
        return {.fault =
                    "the line starts with a byte order mark, as where files were joined: load each "
                    "file by its name, or if it is part of the value, give " +
                    remedy_text("input.repeated_header", "load")};
      }
      std::vector<std::string> names;
      std::vector<std::string> fields;
      for (std::size_t at = 0; at < shape_.header.size() && at < split.record().size; ++at) {
        names.push_back(ascii::in_lower_case(shape_.header[at]));
        fields.push_back(ascii::in_lower_case(split.cells()[at].bytes()));
      }
      if (names.empty() || !std::ranges::is_permutation(names, fields)) return {};
      // Rejecting this line alone would load the rest into the wrong columns.
      if (names != fields) {
        return {.fault =
                    "the line names the columns in another order, as where files were joined: load "
                    "each file by its name, or if it is data, give " +
                    remedy_text("input.repeated_header", "load"),
                .spoils_the_rest = true};
      }
    }
    if (input_.options.repeated_header || has_mark || !shape_.may_be_dump ||
        !shape_.header_could_be_record) {
      return {"the header again"};
    }
    return {.fault = "the line could be the header again or a row of data: give " +
                     remedy_choice("input.repeated_header", "skip", "load")};
  }

  message_text null_word_fault(const splitter& split) const {
    const column_binding& binding = shape_.binding;
    for (const std::size_t field : word_fields_) {
      const cell& value = split.cells()[field];
      if (!value.is_bare || std::ranges::count(null_words_, value.bytes()) == 0) continue;
      const auto at = std::ranges::find(binding.fields, field) - binding.fields.begin();
      const std::string word{value.bytes()};
      return "column " + shown(binding.columns[static_cast<std::size_t>(at)].name) + ": " + word +
             " could stand for NULL or be those letters: give " +
             remedy_text("input.more_nulls", word) + ", or for the letters " +
             (shape_.syntax.is_csv ? remedy_text("input.null", "\"\"")
                                   : remedy_text("input.format", "text")) +
             (word == "\\N"
                  ? ". If MySQL wrote the input, give " + remedy_text("input.backslashes", "escape")
                  : "");
    }
    return {};
  }

  const opened_input& input_;
  const file_shape& shape_;
  std::vector<std::string_view> null_words_;
  /// The fields whose columns would take such a word for a value.
  std::vector<std::size_t> word_fields_;
  std::bitset<256> header_initials_;
  std::bitset<64> header_sizes_;
};

}  // namespace pgflume::format
