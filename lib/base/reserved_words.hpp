#pragma once

#include <string>
#include <string_view>

namespace pgflume {

/// Whether SQL takes this lower-case word for a column's name only in quotes.
inline bool is_reserved_word(std::string_view word) {
  // The keywords that `pg_get_keywords()` puts in the categories R and T.
  constexpr std::string_view all =
      " all analyse analyze and any array as asc asymmetric authorization binary both case cast "
      "check collate collation column concurrently constraint create cross current_catalog "
      "current_date current_role current_schema current_time current_timestamp current_user "
      "default deferrable desc distinct do else end except false fetch for foreign freeze from "
      "full grant group having ilike in initially inner intersect into is isnull join lateral "
      "leading left like limit localtime localtimestamp natural not notnull null offset on only or "
      "order outer overlaps placing primary references returning right select session_user similar "
      "some symmetric system_user table tablesample then to trailing true union unique user using "
      "variadic verbose when where window with ";
  return word.find(' ') == word.npos && all.find(' ' + std::string{word} + ' ') != all.npos;
}

}  // namespace pgflume
