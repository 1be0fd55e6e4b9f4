#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <pgflume/remedy.hpp>

#include "format/spelling/column_rule.hpp"

// The narrowest everyday type that holds a column's values unchanged.
namespace pgflume::format {

enum class value_kind {
  none,
  boolean,
  // Each of these three holds those before it.
  integer,
  bigint,
  numeric,
  date,
  time,
  timestamp,
  timestamptz,
  uuid,
  text,
  json,
};

/// Only a spelling that loses nothing by its type has one: `01067` and `+44` are text.
value_kind kind_of_value(std::string_view written) noexcept;

/// Whether other programs write this for NULL.
bool is_null_word(std::string_view written) noexcept;

class type_guess {
 public:
  /// A field of text or CSV. `file` tells how people's numbers and dates are to be read, if at all.
  void see_text(std::string_view written, std::uint64_t line, file_spelling& file);
  /// A value of JSON, as it is written.
  void see_json(std::string_view written, std::uint64_t line, file_spelling& file);

  std::string_view type_name() const noexcept;
  /// Why a column with values of another type is text, or nothing.
  message_text remark(const std::string& column) const;

 private:
  value_kind as_people_mean(std::string_view written, std::uint64_t line, file_spelling& file);
  void add(value_kind next, std::string_view written, std::uint64_t line);

  value_kind kind_ = value_kind::none;
  /// What it was before `misfit_` made it text.
  value_kind earlier_kind_ = value_kind::none;
  witness misfit_;
  /// What may give `misfit_` a type, if anything.
  message_text spelling_advice_;
  /// The first of each, which the other values may yet explain.
  std::optional<witness> null_word_;
  bool has_nan_ = false;
  std::string plain_;
};

}  // namespace pgflume::format
