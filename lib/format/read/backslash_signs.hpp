#pragma once

#include <string_view>

namespace pgflume::format {

/// What the backslashes in some whole lines say of the program that wrote them.
struct backslash_signs {
  /// A field is `\N`, a line is `\.`, or U+FEFF is escaped as at the start of a dump.
  bool has_copy_null = false;
  /// A doubled one where only a program that escapes puts it: within a value that is no JSON, or
  /// before the `x` of a `bytea`.
  bool has_escaped_backslash = false;
  /// One of COPY's escapes, such as `\t` or `\\`.
  bool has_copy_escape = false;
  /// The same in a value that starts as `C:\temp` or `\\nas\temp` does.
  bool has_windows_path = false;
  /// One that COPY never writes, such as `\k`.
  bool has_foreign_escape = false;
  /// The same, and not before a tab or a line break, where MySQL writes it.
  bool has_foreign_letter = false;
  /// One that MySQL writes for a backslash or a line break, and one that it never writes.
  bool has_mysql_escape = false;
  bool has_non_mysql_escape = false;
};

backslash_signs find_backslash_signs(std::string_view lines, char delimiter,
                                     std::string_view encoding);

}  // namespace pgflume::format
