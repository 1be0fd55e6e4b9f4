#pragma once

#include <cstdint>
#include <string>

#include "format/read/backslash_signs.hpp"
#include "format/read/file_shape.hpp"

namespace pgflume::format {

/// Follows a file whose start left open how it writes backslashes and quotes. A record with two
/// readings passes, since a later one may settle them, and refuses the file at its end if none has.
class dialect_watch {
 public:
  enum class verdict { go_on, reread_as_csv };

  /// Both must outlive it.
  dialect_watch(const opened_input& input, const file_shape& shape);

  void start_block(std::string_view bytes) noexcept;
  bool must_see(const split_record& record) const noexcept {
    return sees_all_ || (record.has_foreign_escape && is_guess_) ||
           (record.has_doubled_quote && !is_settled_);
  }
  /// Throws `value_error` where the file has signs of both readings.
  verdict see(const splitter& split, std::uint64_t line);
  /// Throws `value_error` if a doubt remains.
  void finish() const;

 private:
  verdict see_text(const splitter& split, const backslash_signs& signs, std::uint64_t line);
  void see_text_fields(const splitter& split, std::uint64_t line);
  void see_csv(const splitter& split, const backslash_signs& signs, std::uint64_t line);
  void see_quotes(const splitter& split, std::uint64_t line);
  void doubt(std::uint64_t line, std::string_view raw, std::string_view words);
  void settle() noexcept;

  const opened_input& input_;
  const file_shape& shape_;
  /// No option chose between COPY text and CSV.
  bool is_guess_;
  bool is_settled_;
  /// Of the current block.
  bool sees_all_ = true;
  bool has_backslashes_ = true;
  /// The refusal for the first record with two readings.
  std::string doubt_;
  /// No record so far reads differently as CSV.
  bool can_turn_to_csv_ = true;
  bool has_bare_quote_ = false;
  bool has_quoted_field_ = false;
};

}  // namespace pgflume::format
