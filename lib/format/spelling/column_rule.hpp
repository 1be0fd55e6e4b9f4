// What one column's values mean, given the options and the values before them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/remedy_text.hpp"
#include "format/record_reader.hpp"

namespace pgflume::format {

enum class verdict { unchanged, normalized, faulty };

/// A value that showed how to read others.
struct witness {
  std::string text;
  std::uint64_t line = 0;

  /// For messages.
  std::string cited() const { return '"' + text + "\" on line " + std::to_string(line); }
};

/// How one column of an input writes its dates, or what a comma means in its numbers.
struct convention {
  enum class way { day_first, month_first, comma_groups, comma_starts_fraction };

  std::optional<way> shown;
  witness proof;
  /// The first value that can be read only in the other way.
  std::optional<witness> contrary;
  /// The first value with two readings that was read as `shown` says.
  std::optional<witness> follower;
  /// The rest of the input has been searched for a proof, so no second search is made.
  bool was_sought = false;
};

/// The sign of each column's first amount, by the column's name.
using currency_list = std::map<std::string, std::string>;

/// What all the columns of a file share.
struct file_spelling {
  /// Records a number that needs a decimal comma. Throws `value_error` if it casts doubt on one
  /// that has already passed.
  void meet_comma(std::string_view column, std::string_view text, std::uint64_t line);

  std::string encoding;
  std::optional<date_order> dates{};
  std::optional<decimal_mark> decimals{};
  std::optional<offset_handling> offsets{};
  input_settings settings{};
  note_handler note{};
  bool is_json = false;
  /// The format and the header were both given, as for a file that is known to be a dump.
  bool may_be_dump = false;
  /// Nothing is rewritten, since the options or a manifest say that a server wrote the values.
  bool is_literal = false;
  /// The values are the strings of Arrow or Parquet.
  bool is_typed = false;

  /// The first number that was read with a decimal comma.
  std::optional<witness> comma{};
  /// The first number like 1.234 or 1,234 that was read as if fractions start with a point.
  std::optional<witness> doubtful_point{};
  /// By the column's name.
  std::map<std::string, convention> conventions{};
  /// Shared with the load's other files.
  std::shared_ptr<currency_list> currencies = std::make_shared<currency_list>();
  /// Why the latest faulty value is so.
  message_text fault{};
  /// That value would have one reading if another in its column showed a convention.
  bool lacks_convention = false;
  /// A typed value that its column cannot hold exactly may be rounded.
  bool round = false;
};

/// Says how an input's values are to be read, both to choose a new table's types and to load them.
file_spelling spelling_of(const input_layout& layout, const input_options& options);

inline message_text decimal_remedy() {
  return ": give " + remedy_choice("input.decimals", "point", "comma");
}

inline message_text date_remedy() {
  return ": give " + remedy_choice("input.dates", "day_month_year", "month_day_year");
}

/// Whether the text has full-width digits or marks, or Unicode's minus sign. If so, `plain` becomes
/// the text with those of ASCII in their place.
bool to_ascii_figures(std::string_view text, const file_spelling& file, std::string& plain);

/// For a rule that rewrote a value before it looked at it: that text stands if no more is changed.
inline verdict or_rewritten(verdict found, std::string_view rewritten, std::string& result) {
  if (found != verdict::unchanged) return found;
  result = rewritten;
  return verdict::normalized;
}

/// The start of a fault's reason.
std::string naming(std::string_view column, std::string_view value);

class column_rule {
 public:
  /// `file` must outlive it.
  column_rule(std::string column, file_spelling& file) : name_(std::move(column)), file_(file) {}
  virtual ~column_rule() = default;

  /// The quick test that nearly every value of a clean file fails.
  virtual bool needs_look(input_field /*field*/) const noexcept { return true; }
  /// Sets `result` to the new spelling, or the file's `fault` to the reason. Throws `value_error`
  /// if the value casts doubt on one that has already passed.
  virtual verdict look(std::string_view text, std::uint64_t line, std::string& result) = 0;

 protected:
  verdict refuse(std::string_view text, const message_text& why) const {
    file_.fault = naming(name_, text) + why;
    return verdict::faulty;
  }

  /// Records a value that has only one reading, and says whether it keeps to the column's way.
  bool show(convention::way way, std::string_view text, std::uint64_t line);
  /// The way to read a value that has two readings, if the column has shown one. Both of these
  /// throw `value_error` once the column has such a value and has shown both ways.
  std::optional<convention::way> follow(std::string_view text, std::uint64_t line);

  std::string name_;
  file_spelling& file_;
  convention& known_ = file_.conventions[name_];

 private:
  void check_convention(std::uint64_t line) const;
};

using owned_rule = std::unique_ptr<column_rule>;

/// The decimals that the session's `money` keeps.
int money_scale_of(const input_settings& settings);

/// Whether it is a date, a time or a timestamp.
bool is_moment(oid type) noexcept;

/// Null for a type that the server never misreads.
owned_rule rule_for(const table_column& column, file_spelling& file);
/// The same for a built-in type, but null for a number.
owned_rule rule_for(const std::string& column, oid type, file_spelling& file);

owned_rule make_number_rule(const table_column& column, file_spelling& file);
owned_rule make_money_rule(const std::string& column, file_spelling& file);
owned_rule make_moment_rule(const std::string& column, oid type, file_spelling& file);
/// Only for the order of a date's parts, in trimmed text.
owned_rule make_date_rule(const std::string& column, file_spelling& file);

/// Applies a rule, which may be null, to each attribute of a composite, or the one rule to each
/// element of an array or each bound of a range or a multirange. Null if all the rules are.
owned_rule make_container_rule(types::type_tree::kind shape, std::vector<owned_rule> parts,
                               file_spelling& file);
owned_rule make_container_rule(types::type_tree::kind shape, owned_rule part, file_spelling& file);

/// Reads JSON's `[3, 4]` as an array, and then applies `inner`, which may be null.
owned_rule make_json_array_rule(const table_column& column, owned_rule inner, file_spelling& file);

/// Whether the server's spelling of a number, such as `4.0` or `1e+05`, is that of a whole one of
/// at most 20 digits. If so, `plain` becomes those digits.
bool read_whole_number(std::string_view text, std::string& plain);

/// Advice to compute a column whose value was refused, with an expression that suits the value.
message_text computing_advice(const table_column& column, std::string_view value);
/// The same for an expression of the caller's, in which @ stands for the field.
message_text computing_advice(const std::string& column, const std::string& condition,
                              const std::string& sql);

/// Whether the text is a number with this decimal mark and perhaps grouped digits. If so, `plain`
/// becomes the server's spelling of it.
bool read_number(std::string_view text, decimal_mark mark, std::string_view encoding,
                 std::string& plain);

}  // namespace pgflume::format
