#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "format/read/file_shape.hpp"

namespace pgflume::format {

/// Judges the records that would load, but that people's files hold without meaning them as they
/// stand: a spreadsheet's empty rows, a header that comes again, and words for NULL.
class odd_records {
 public:
  struct verdict {
    /// What the line is, if it is to be skipped.
    std::string_view skipped_as{};
    /// Why it cannot be loaded, if so.
    std::string fault{};
    /// The fault casts doubt on the records after it.
    bool spoils_the_rest = false;
  };

  /// Both must outlive it.
  odd_records(const opened_input& input, const file_shape& shape);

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

  verdict judge(const splitter& split) const;

 private:
  bool may_start_header(const cell& first) const noexcept {
    return header_initials_[static_cast<unsigned char>(*first.data)] &&
           (header_sizes_[first.size % header_sizes_.size()] || *first.data == '\xef');
  }
  static bool may_be_null_word(const cell& value) noexcept {
    return value.size == 4 ? (*value.data | 0x20) == 'n' : value.size == 2 && *value.data == '\\';
  }

  verdict judge_empty_row(std::size_t width) const;
  verdict judge_header(const splitter& split) const;
  std::string null_word_fault(const splitter& split) const;

  const opened_input& input_;
  const file_shape& shape_;
  std::vector<std::string_view> null_words_;
  /// The fields whose columns would take such a word for a value.
  std::vector<std::size_t> word_fields_;
  std::bitset<256> header_initials_;
  std::bitset<64> header_sizes_;
};

}  // namespace pgflume::format
