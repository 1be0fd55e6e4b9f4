#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/detail/api.hpp>

namespace pgflume {

/// An option that a message advises setting, or finds at fault.
struct remedy {
  /// The field's path in the call's options, such as "input.header".
  std::string option;
  /// An enumerator's name, `true`, or a text. Empty if the message leaves the value open, and two
  /// double quotes for the empty text.
  std::string value;
  /// The part of the message that spells it, for a program to put its own words there.
  std::size_t position = 0;
  std::size_t size = 0;
};

/// Those of any message of pgflume's, in order: an error's, a warning, a note or a rejected
/// record's.
PGFLUME_API std::vector<remedy> remedies_in(std::string_view message);

}  // namespace pgflume
