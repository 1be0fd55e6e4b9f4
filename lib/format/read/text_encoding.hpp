#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <pgflume/byte_source.hpp>
#include <pgflume/remedy.hpp>

#include "format/read/input_window.hpp"

namespace pgflume::format {

/// PostgreSQL's own name for an encoding, or UTF-16LE or UTF-16BE. Throws `usage_error`.
std::string canonical_encoding(std::string_view name);

/// The characters of a name. A byte that is not valid becomes U+DC00 plus its value.
std::wstring characters_of(std::string_view text, std::string_view encoding);

/// Gives the UTF-8 for the text in `window`, which must outlive it. What is not valid becomes the
/// byte 0xff, so that it is refused in its own line and column.
std::unique_ptr<byte_source> recode_as_utf8(input_window& window, std::string_view encoding);

/// For a message: in quotes, cut short, with `\xNN` for control bytes and what is not UTF-8.
std::string shown(std::string_view text);

/// Why the server would refuse this text, or nothing.
message_text text_fault(std::string_view text, std::string_view encoding, bool allows_nul = false);

}  // namespace pgflume::format
