#pragma once

#include <string_view>

#include <pgflume/remedy.hpp>

namespace pgflume {

/// The part of a message that names an option: `option` or `option = value`, in backquotes. Every
/// remedy starts here. A layer that adds to an error's message keeps them with `message_of()`.
message_text remedy_text(std::string_view option, std::string_view value = {});

/// The option with one value, "or" the option with the other.
inline message_text remedy_choice(const char* option, const char* one, const char* other) {
  return remedy_text(option, one) + " or " + remedy_text(option, other);
}

}  // namespace pgflume
