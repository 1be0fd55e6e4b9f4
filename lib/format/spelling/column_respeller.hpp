#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <pgflume/input_options.hpp>

#include "format/copy_encoder.hpp"
#include "format/spelling/date_spelling.hpp"
#include "format/spelling/moment_spelling.hpp"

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
  /// Records a number that needs a decimal comma. Throws `value_error` if it casts doubt on one
  /// that has already passed.
  void meet_comma(std::string_view column, std::string_view text, std::uint64_t line);

  std::string encoding;
  std::optional<date_order> dates;
  std::optional<decimal_mark> decimals;
  std::optional<offset_handling> offsets;
  input_settings settings;
  note_handler note;
  bool is_json = false;
  /// The format and the header were both given, as for a file that is known to be a dump.
  bool may_be_dump = false;

  /// The first number that was read with a decimal comma.
  std::optional<witness> comma{};
  /// The first number like 1.234, which was read with a decimal point.
  std::optional<witness> doubtful_point{};
};

inline constexpr const char* decimal_remedy =
    ": give `input.decimals = point` or `input.decimals = comma`";

/// The start of a fault's reason.
std::string naming(std::string_view column, std::string_view value);

// In these classes, `needs_look` is the quick test that nearly every value of a clean file fails.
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

/// The order of a date's parts.
class date_column {
 public:
  date_column(std::string name, const file_spelling& file);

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

/// Dates, times and timestamps, and their zones.
class time_column {
 public:
  static bool reads(oid type) noexcept;
  time_column(std::string name, oid type, const file_spelling& file);

  bool needs_look(input_field field) const noexcept;
  verdict look(std::string_view text, std::uint64_t line, std::string& result);

 private:
  verdict keep_zone(std::string_view text, std::string& result);
  verdict drop_zone(std::string_view text, std::string& result);
  bool settle_abbreviation() noexcept;
  verdict refuse(std::string_view text, std::string_view why, std::string& result) const;

  std::string name_;
  const file_spelling* file_;
  date_column dates_;
  bool has_date_;
  bool has_clock_;
  bool has_zone_;
  std::string dated_;
  moment_spelling moment_;
};

}  // namespace pgflume::format
