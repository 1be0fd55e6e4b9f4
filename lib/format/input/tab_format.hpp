#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "format/input/header_search.hpp"

// COPY text and CSV with tabs split alike, but differ in quotes, backslashes and empty fields.
namespace pgflume::format {

/// Whether a file's start, sampled as COPY text, shows that COPY did not write it. Throws
/// `usage_error` where it has signs of both formats.
bool is_rather_csv(opened_input& input, const column_names& names, const file_sample& text,
                   const std::optional<header_candidate>& header);

/// The message for a file whose `what` the formats read differently.
std::string two_formats(std::string_view what);

inline bool is_in_quotes(std::string_view text) noexcept {
  return text.size() >= 2 && text.front() == '"' && text.back() == '"';
}

}  // namespace pgflume::format
