#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "format/read/header_search.hpp"

// COPY text and CSV with tabs split alike, but differ in quotes, backslashes and empty fields.
namespace pgflume::format {

/// Whether a file's start, sampled as COPY text, shows that COPY did not write it.
bool is_rather_csv(opened_input& input, const column_names& names, const file_sample& text,
                   const std::optional<header_candidate>& header);

/// CSV in which a quote matters only at a field's start: how files of tabs are usually meant.
inline dialect loose_csv(char delimiter, std::string null) {
  return {.is_csv = true,
          .delimiter = delimiter,
          .quote = '"',
          .escape = '"',
          .null = std::move(null),
          .allows_bare_quotes = true};
}

inline bool is_in_quotes(std::string_view text) noexcept {
  return text.size() >= 2 && text.front() == '"' && text.back() == '"';
}

}  // namespace pgflume::format
