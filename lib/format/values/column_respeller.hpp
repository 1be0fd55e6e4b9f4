#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <pgflume/input_options.hpp>

#include "format/records.hpp"
#include "format/values/date_spelling.hpp"

// What one column's values mean, given the options and the values before them.
namespace pgflume::format {

enum class verdict { unchanged, respelled, faulty };

/// A value that showed how to read others.
struct witness {
  std::string text;
  std::uint64_t line = 0;

  /// For messages.
  std::string cited() const { return '"' + text + "\" on line " + std::to_string(line); }
};

/// What all the columns of a file share.
struct file_spelling {
  std::string encoding;
  std::optional<date_order> dates;
  std::optional<decimal_mark> decimals;
  note_handler note;

  /// The first number that was read with a decimal comma.
  std::optional<witness> comma{};
  /// The first number like 1.234, which was read with a decimal point.
  std::optional<witness> doubtful_point{};
};

/// The start of a fault's reason.
std::string naming(std::string_view column, std::string_view value);

// In both classes, `needs_look` is the quick test that nearly every value of a clean file fails.
// `look` sets `result` to the new spelling or to the fault's reason.

class number_column {
 public:
  number_column(const table_column& column, file_spelling& file);

  bool needs_look(input_field field) const noexcept;
  /// Throws `value_error` if the value casts doubt on one that has already passed.
  verdict look(std::string_view text, std::uint64_t line, std::string& result);

 private:
  verdict settle_doubt(std::string_view text, std::uint64_t line, std::string& result);
  verdict adopt(decimal_mark mark, std::string_view text, std::uint64_t line, std::string& result);
  verdict accept(std::string_view text, const std::string& plain, std::string& result);

  std::string name_;
  file_spelling* file_;
  bool is_integer_;
  bool is_noted_ = false;
  std::optional<decimal_mark> mark_;
  witness witness_;
  std::string with_point_;
  std::string with_comma_;
};

class date_column {
 public:
  date_column(const table_column& column, const file_spelling& file);

  static bool needs_look(input_field field) noexcept;
  verdict look(std::string_view text, std::uint64_t line, std::string& result);

 private:
  verdict read_in(date_order order, std::string_view text, std::string& result);
  verdict detect(std::string_view text, std::uint64_t line, std::string& result);
  verdict accept(std::chrono::year_month_day day, std::string_view text, std::string& result);

  std::string name_;
  const file_spelling* file_;
  bool is_noted_ = false;
  std::optional<date_order> order_;
  witness witness_;
  date_spelling spelling_;
};

}  // namespace pgflume::format
